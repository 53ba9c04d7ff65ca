"""A table in parts, each of which one job reads."""
