"""Arrays in, frozen dataclasses out: rows, folds, and the linear algebra of squared error."""
