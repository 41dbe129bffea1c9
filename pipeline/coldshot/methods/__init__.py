"""Pure functions from arrays to arrays: no I/O, no model, no params."""
