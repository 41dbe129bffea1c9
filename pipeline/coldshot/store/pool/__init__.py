"""The pool: vectors and replies by content key, outside every DVC output."""
