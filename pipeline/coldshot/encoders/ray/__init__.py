"""Encoding on a Ray cluster. Only the stage's own process reads the images and writes to the pool."""
