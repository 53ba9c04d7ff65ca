"""The search for terms: which curves, levels and pairs a model has, and their penalties."""
