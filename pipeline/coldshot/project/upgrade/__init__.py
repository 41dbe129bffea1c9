"""Bringing a project's copy of the pipeline up to the installed release."""
