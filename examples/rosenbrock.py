"""Rosenbrock's valley, as an objective of your own. docs/searches.md has the interface."""

import numpy as np


class Objective:
    """A narrow, curved valley, whose floor leads to (1, 1)."""

    start = (-1.2, 1.0)
    minimiser = (1.0, 1.0)

    def value(self, w):
        """Return J."""
        x, y = w
        return 100 * (y - x**2) ** 2 + (1 - x) ** 2

    def gradient(self, w):
        """Return ∇J."""
        x, y = w
        return np.array([-400 * x * (y - x**2) - 2 * (1 - x), 200 * (y - x**2)])
