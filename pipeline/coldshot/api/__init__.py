"""The Python API, and the one-shot command that is built on it."""
