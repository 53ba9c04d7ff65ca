"""Choose a model's terms and their penalties: the line, curves, or curves and pairs."""
