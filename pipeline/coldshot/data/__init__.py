"""Datasets to a manifest and a class table; image decoding."""
