"""Decides which strings exist."""
