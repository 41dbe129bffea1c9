"""A project: its layout, making and upgrading one, its fingerprints, and whether its outputs are fresh."""
