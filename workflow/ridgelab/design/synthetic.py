"""Data with a known truth: the study's recipe, ill-posed integral equations, and given spectra."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridgelab.design.dataset import Dataset, Units
from ridgelab.design.design import Account, Design, with_operator
from ridgelab.numerics import folds
from ridgelab.numerics.folds import in_order
from ridgelab.numerics.rows import Array, Rows, Truth, in_blocks
from ridgelab.workflow.streams import NamedBlock


@dataclass(frozen=True)
class InverseProblem:
    """The settings of a test problem.

    `noise` is ‖e‖/‖Xw‖. The last three fields are for a spectrum.
    """

    name: str
    size: int
    noise: float
    seed: int
    condition: float
    shape: str
    values: list[float]

    def draw(self, test_fraction: float, folds: int) -> tuple[Rows, Truth]:
        """Return the rows of X and a noisy y, and the truth behind them."""
        random = np.random.RandomState(self.seed)
        x, w = self._spectrum(random) if self.name == "spectrum" else KERNELS[self.name](self.size)
        size = len(w)
        clean = x @ w
        error = random.randn(size)
        error *= self.noise * np.linalg.norm(clean) / np.linalg.norm(error)
        parts = in_order(size, test_fraction, folds)
        rows = Rows(np.column_stack([x, clean + error]), np.ones(size), parts)
        return rows, Truth(w, float(np.linalg.norm(error) / np.sqrt(size)))

    def _spectrum(self, random: np.random.RandomState) -> tuple[Array, Array]:
        """Return X with the eigenvalues of XᵀX given, between random rotations."""
        values = np.array(self.values or eigenvalues(self.shape, self.size, self.condition))
        u = rotation(random, len(values))
        v = rotation(random, len(values))
        return u * np.sqrt(values) @ v.T, random.randn(len(values))


def eigenvalues(shape: str, size: int, condition: float) -> Array:
    """Return values that rise from 1 to `condition`."""
    if shape == "geometric":
        return np.geomspace(1, condition, size)
    if shape == "clusters":
        width = min(2, condition**0.25)
        upper = math.ceil(size / 5)
        top = np.geomspace(condition, condition / width, upper)[::-1]
        return np.append(np.geomspace(1, width, size - upper), top)
    places = np.arange(1, size + 1)
    rising = places if shape == "uniform" else np.sin(places * np.pi / (2 * size + 2)) ** 2
    return 1 + (condition - 1) * (rising - rising[0]) / (rising[-1] - rising[0])


def rotation(random: np.random.RandomState, size: int) -> Array:
    """Draw an orthogonal matrix, each as likely as any other."""
    q, r = np.linalg.qr(random.randn(size, size))
    return q * np.sign(r.diagonal())


def _midpoints(size: int) -> tuple[Array, Array]:
    """Return the midpoints of equal parts of [0, 1], as a column and as a row."""
    t = (np.arange(size) + 0.5) / size
    return t[:, None], t


def shaw(size: int) -> tuple[Array, Array]:
    """Two light sources, seen through a slit."""
    s, t = (np.pi * (points - 0.5) for points in _midpoints(size))
    x = np.square((np.cos(s) + np.cos(t)) * np.sinc(np.sin(s) + np.sin(t))) * np.pi / size
    return x, 2 * np.exp(-6 * (t - 0.8) ** 2) + np.exp(-2 * (t + 0.5) ** 2)


def phillips(size: int) -> tuple[Array, Array]:
    """φ(s − t), with φ(u) = 1 + cos(πu/3) for |u| < 3, in orthonormal boxes on [−6, 6]."""

    def integrated_twice(u: Array) -> Array:
        inner = np.minimum(np.abs(u), 3)
        return inner**2 / 2 + 18 * (np.sin(np.pi * inner / 6) / np.pi) ** 2 + 3 * (abs(u) - inner)

    h = 12 / size
    places = np.arange(size)
    row = np.diff(integrated_twice(h * np.arange(-1, size + 1)), 2) / h
    row[h * (places - 1) >= 3] = 0  # beyond the bump, the differences are mere rounding
    edges = np.clip(np.linspace(-6, 6, size + 1), -3, 3)
    solution = np.diff(edges + 3 / np.pi * np.sin(np.pi * edges / 3)) / np.sqrt(h)
    return row[np.abs(places[:, None] - places)], solution


def foxgood(size: int) -> tuple[Array, Array]:
    """The kernel √(s² + t²), whose solution is t."""
    s, t = _midpoints(size)
    return np.hypot(s, t) / size, t


def gravity(size: int) -> tuple[Array, Array]:
    """The pull at the surface of a mass at a depth of 0.25."""
    s, t = _midpoints(size)
    x = 0.25 / np.hypot(0.25, s - t) ** 3 / size
    return x, np.sin(np.pi * t) + np.sin(2 * np.pi * t) / 2


def hilbert(size: int) -> tuple[Array, Array]:
    """Hilbert's matrix, with a solution of ones."""
    places = np.arange(size)
    return 1 / (places[:, None] + places + 1), np.ones(size)


KERNELS = {make.__name__: make for make in (shaw, phillips, foxgood, gravity, hilbert)}


@dataclass(frozen=True)
class SyntheticData:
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


def generate(recipe: SyntheticData, test_fraction: float, folds: int) -> tuple[Rows, Truth]:
    """Draw a data set. The published values depend on this generator and this order of draws."""
    random = np.random.RandomState(recipe.seed)
    factors = random.randn(recipe.rows, recipe.factors)
    loadings = recipe.loading_scale * random.randn(recipe.factors, recipe.features)
    x = factors @ loadings + recipe.feature_noise * random.randn(recipe.rows, recipe.features)
    signal = np.linspace(5, 1, recipe.signal) * random.choice([1, -1], recipe.signal)
    weights = np.pad(signal, (0, recipe.features - recipe.signal))
    y = x @ weights + recipe.target_noise * random.randn(recipe.rows)
    shuffled = np.column_stack([x, y])[random.permutation(recipe.rows)]
    parts = in_order(recipe.rows, test_fraction, folds)
    return Rows(shuffled, np.ones(recipe.rows), parts), Truth(weights, recipe.target_noise)


def read(recipe: SyntheticData | InverseProblem) -> Generator[NamedBlock, None, tuple[Design, int]]:
    """Yield the rows, and return their design and their number."""
    drawn = Dataset.holding(*recipe.draw(test_fraction=0, folds=1))
    names = [*drawn.design.features, *drawn.design.targets, "(weight)"]
    yield from ((names, block) for block in in_blocks(drawn.rows, drawn.width + 1))
    (stored,) = drawn.rows
    columns = [
        replace(column, mean=values.mean(), extent=(values.min(), values.max()))
        for column, values in zip(drawn.design.columns, stored, strict=False)
    ]
    return replace(drawn.design, columns=columns), len(drawn.parts)


def prepare(
    surveys: tuple[Design, int], partition: dict[str, Any], operator: str | None
) -> dict[str, Any]:
    """Deal the rows, and give the same outputs as the step that prepares a table."""
    design, rows = surveys
    accounts = [Account(name, "predictor", "number", 1, 0, "") for name in design.features]
    accounts.append(Account("y", "target", "number", 0, 0, ""))
    return {
        "parts": folds.in_order(rows, **partition),
        "design": with_operator(design, operator),
        "units": Units(),
        "pieces": (),
        "truth": design.truth,
        "accounts": accounts,
    }
