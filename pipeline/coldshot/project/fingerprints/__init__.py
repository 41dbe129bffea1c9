"""Small files that stand in, for DVC, for what it cannot watch."""
