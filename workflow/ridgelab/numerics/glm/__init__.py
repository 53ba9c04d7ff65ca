"""Ridge on any other deviance, by Newton's method."""
