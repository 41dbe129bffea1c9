"""The vector pool, and the Zarr and Arrow outputs of stages."""
