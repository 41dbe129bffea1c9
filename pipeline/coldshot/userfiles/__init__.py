"""The tables and lists that people write and open."""
