"""Prediction intervals whose width follows the row, from the errors of rows predicted like it."""

from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.rows import Array
from ridgelab.numerics.spread import Errors

ROWS_PER_BAND = 120
MOST_BANDS = 20
QUANTILES_PER_BAND = 400


@dataclass(frozen=True)
class LocalErrors:
    """The errors of bands of rows, in the order of their linear predictors."""

    centres: list[float]
    """Each band's median η."""

    bands: list[Errors]

    @classmethod
    def of(cls, eta: Array, errors: Array, units: Array | None) -> "LocalErrors":
        """Cut the rows into as many bands as leave each enough independent errors."""
        if not len(eta):
            return cls([0.0], [Errors([], 0)])
        independent = Errors.of(errors, units).count
        count = int(np.clip(independent // ROWS_PER_BAND, 1, MOST_BANDS))
        # Rows with one η stay in one band.
        edges = np.unique(np.quantile(eta, np.arange(1, count) / count, method="lower"))
        codes = np.searchsorted(edges, eta)
        codes[codes == len(edges)] -= (
            len(edges) > 0 and (codes == len(edges)).sum() < ROWS_PER_BAND / 2
        )
        bands = [codes == code for code in np.unique(codes)]
        return cls(
            centres=[float(np.median(eta[rows])) for rows in bands],
            bands=[
                Errors.of(errors[rows], None if units is None else units[rows], QUANTILES_PER_BAND)
                for rows in bands
            ],
        )

    def bounds(self, eta: Array, level: float) -> Array:
        """Return the ends between which each row's error falls. They are linear between bands."""
        lower, upper = np.transpose([band.bounds(level) for band in self.bands])
        return np.array([np.interp(eta, self.centres, lower), np.interp(eta, self.centres, upper)])
