"""The reference study's data: many features driven by a few latent factors."""

from dataclasses import dataclass

import numpy as np

from ridgelab.numerics import split
from ridgelab.numerics.rows import Rows, Truth


@dataclass(frozen=True)
class Recipe:
    """The settings of `data.synthetic`."""

    seed: int
    rows: int
    features: int
    signal: int
    factors: int
    loading_scale: float
    feature_noise: float
    target_noise: float

    def draw(self, test_fraction: float, folds: int) -> tuple[Rows, Truth]:
        """Return the rows, and the truth behind them."""
        return generate(self, test_fraction, folds)


def generate(recipe: Recipe, test_fraction: float, folds: int) -> tuple[Rows, Truth]:
    """Draw a data set. The published values depend on this generator and this order of draws."""
    random = np.random.RandomState(recipe.seed)
    factors = random.randn(recipe.rows, recipe.factors)
    loadings = recipe.loading_scale * random.randn(recipe.factors, recipe.features)
    x = factors @ loadings + recipe.feature_noise * random.randn(recipe.rows, recipe.features)
    signal = np.linspace(5, 1, recipe.signal) * random.choice([1, -1], recipe.signal)
    weights = np.pad(signal, (0, recipe.features - recipe.signal))
    y = x @ weights + recipe.target_noise * random.randn(recipe.rows)
    shuffled = np.column_stack([x, y])[random.permutation(recipe.rows)]
    parts = split.in_order(recipe.rows, test_fraction, folds)
    return Rows(shuffled, np.ones(recipe.rows), parts), Truth(weights, recipe.target_noise)
