"""VDT (Maniparambil et al. 2023)."""
