"""Running figures of a table's stored values, for all its columns at once."""

import numpy as np

from ridgelab.numerics.rows import Array

SAMPLE = 2_000_000
"""About how many values are kept, evenly over the rows."""


class Tally:
    """Each figure has one entry for each column. `last` is the last row, and `sample` some rows."""

    def __init__(self, columns: int) -> None:
        self.rows, self.stride = 0, 1
        self.gaps, self.total = np.zeros(columns, int), np.zeros(columns)
        self.sample, self.last = np.empty((columns, 0)), np.full(columns, np.nan)
        self.lows: list[Array] = []
        self.highs: list[Array] = []

    def add(self, values: Array) -> None:
        """Count a block, which has a row for each column."""
        totals = values.sum(axis=1)
        if (gappy := np.isnan(totals)).any():
            self.gaps[gappy] += np.isnan(values[gappy]).sum(axis=1)
            totals[gappy] = np.nansum(values[gappy], axis=1)
        self.total += totals
        self.lows.append(np.fmin.reduce(values, axis=1))
        self.highs.append(np.fmax.reduce(values, axis=1))
        most = max(SAMPLE // len(values), 40)
        while -(-(self.rows + values.shape[1]) // self.stride) > most:
            self.sample, self.stride = self.sample[:, ::2], 2 * self.stride
        self.sample = np.hstack([self.sample, values[:, -self.rows % self.stride :: self.stride]])
        self.rows, self.last = self.rows + values.shape[1], values[:, -1].copy()

    @property
    def low(self) -> Array:
        return np.fmin.reduce(self.lows)

    @property
    def high(self) -> Array:
        return np.fmax.reduce(self.highs)
