"""Metrics and the files that users read."""
