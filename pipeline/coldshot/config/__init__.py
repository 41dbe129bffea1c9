"""The params with their defaults, and the settings of the machine."""
