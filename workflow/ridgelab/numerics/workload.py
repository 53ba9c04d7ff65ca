"""Rough times on one core, from a problem's shape alone.

They decide how many replicates are drawn, so they must not depend on the machine or its load.
"""

QR = 1.5e-10
"""Seconds for each n·p² in a QR."""

SVD = 1e-9
"""Seconds for each p·r² in a spectrum."""

UPDATE = 3.2e-10
"""Seconds for one component in an exact epoch."""


def fitting_seconds(rows: int, features: int, passes: int) -> float:
    """Return the time to factorise the rows and score them, and to take so many spectra."""
    rank = min(rows, features)
    return 0.01 + rank * features * (2 * QR * rows + passes * (SVD * rank + 10 * QR * rank))


def newton_seconds(rows: int, features: int) -> float:
    """Return the time for a path of another loss, at some hundreds of Hessians."""
    rank = min(rows, features)
    return 0.1 + 300 * QR * rank * (rank + 100) * (rows + rank)


def descent_seconds(runs: int, epochs: int, components: int) -> float:
    """Return the time for exact runs that all reach their cap."""
    return runs * epochs * max(components, 50) * UPDATE
