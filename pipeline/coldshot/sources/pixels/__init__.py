"""The steps from what a file stores to the pixels that a good viewer shows."""
