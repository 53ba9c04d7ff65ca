"""How alike rows are in time, against series whose correlations are known."""

import numpy as np
import pytest
from scipy import signal

from ridgelab.numerics.serial import Likeness


def test_the_inflation_is_that_of_the_true_covariances_or_up_to_twice_it():
    random = np.random.default_rng(0)
    shocks = signal.lfilter([0.6], [1, -0.8], random.normal(size=6000))
    values = shocks.repeat(4) + random.normal(size=24_000)
    clocks = {"born": random.random(24_000), "day": np.arange(6000.0).repeat(4)}
    likeness = Likeness.of(values, clocks)
    assert likeness.column == "day"
    for days in (1, 10, 60):
        times = np.arange(float(days)).repeat(20)
        covariances = 0.8 ** np.abs(times - times[:, None]) + np.eye(len(times))
        spread = (2 - covariances.mean()) / (len(times) - 1)
        assert 0.9 < likeness.inflation(times) / (covariances.mean() / spread) < 2.2


@pytest.mark.parametrize("freedom", [2, 30])
def test_independent_values_are_seldom_found_alike(freedom):
    random = np.random.default_rng(0)
    found = 0
    for rows in [30, 300, 2000] * 50:
        clock = np.where(random.random(rows) < 0.2, np.nan, random.exponential(50, rows).round())
        found += bool(Likeness.of(np.square(random.standard_t(freedom, rows)), {"day": clock}))
    assert found <= 2
