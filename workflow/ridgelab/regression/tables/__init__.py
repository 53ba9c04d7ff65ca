"""The tables about a fit. Each file has the step that makes some of them."""
