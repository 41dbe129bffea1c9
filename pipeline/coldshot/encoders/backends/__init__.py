"""The libraries that load a checkpoint."""
