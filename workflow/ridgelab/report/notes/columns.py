"""Notes on what became of the columns of a table."""
