"""The formats of what stages write."""
