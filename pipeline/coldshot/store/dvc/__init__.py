"""What DVC has recorded and cached."""
