"""Metrics, intervals, and the tables in results/."""
