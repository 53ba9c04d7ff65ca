"""Trials beside the model itself, so that advice and warnings rest on a measurement."""
