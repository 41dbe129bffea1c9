"""The manifest, classes and shots of a dataset, and what each label may be used for."""
