"""Huber's robust regression, as an objective of your own, whose minimum is not known."""

import numpy as np


class Objective:
    """Squared error up to 1, and absolute error beyond, on rows with a few wild targets."""

    def __init__(self):
        random = np.random.default_rng(0)
        self.x = random.normal(size=(200, 10)) * np.geomspace(1, 10, 10)
        self.y = self.x @ random.normal(size=10) + random.standard_t(2, size=200)
        self.start = np.zeros(10)

    def value(self, w):
        """Return J."""
        errors = np.abs(self.x @ w - self.y)
        return np.where(errors <= 1, errors**2 / 2, errors - 0.5).sum()

    def gradient(self, w):
        """Return ∇J."""
        return self.x.T @ np.clip(self.x @ w - self.y, -1, 1)
