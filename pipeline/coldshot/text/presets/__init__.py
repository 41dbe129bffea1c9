"""Class lists and templates of public benchmarks, by name."""
