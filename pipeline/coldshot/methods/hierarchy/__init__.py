"""Hierarchy-CLIP (Ge et al. 2023)."""
