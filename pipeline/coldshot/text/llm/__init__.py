"""Descriptions written by a language model."""
