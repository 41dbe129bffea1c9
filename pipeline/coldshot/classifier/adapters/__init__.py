"""The VDT paper's adapters, trained on stored vectors and kept as files."""
