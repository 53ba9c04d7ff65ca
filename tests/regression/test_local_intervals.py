"""An interval's width follows the row, and one width is warned of where it misleads."""

import numpy as np
import pandas as pd
import pytest

import ridgelab
from ridgelab import RidgeRegressor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def drawn(kind, rows, seed):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.uniform(size=(rows, 3)), columns=list("abc"))
    mean = 1 + 10 * x.a.values
    y = {
        "even": mean + random.normal(size=rows),
        "fanning": mean + 0.3 * mean * random.normal(size=rows),
        "costs": random.gamma(0.7, mean / 0.7) * (random.random(rows) < 0.8),
        "counts": random.negative_binomial(2, 2 / (2 + mean)),
    }[kind]
    return x, y


def coverage_by_fifth(model, kind):
    x, y = drawn(kind, 20_000, seed=9)
    found = model.model_.predictions(x)
    covered = (found.lower <= y) & (y <= found.upper)
    return covered.groupby(pd.qcut(found.prediction.rank(method="first"), 5)).mean(), found


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("even", {"intervals": "local"}),
        ("fanning", {"intervals": "local"}),
        ("fanning", {"effects": "auto"}),
        ("costs", {"effects": "auto"}),
        ("costs", {"effects": "auto", "family": "tweedie"}),
        ("counts", {"effects": "auto", "family": "poisson"}),
    ],
)
def test_each_fifth_keeps_the_level(kind, options):
    model = RidgeRegressor(**options).fit(*drawn(kind, 4000, seed=0))
    fifths, found = coverage_by_fifth(model, kind)
    assert fifths.min() > 0.92
    assert 0.94 < fifths.mean() < 0.985
    if kind in ("costs", "counts"):
        assert found.lower.min() >= 0


def test_poisson_intervals_allow_for_the_dispersion():
    model = RidgeRegressor(family="poisson").fit(*drawn("counts", 2000, seed=0))
    assert coverage_by_fifth(model, "counts")[0].mean() > 0.94


def test_a_saved_model_keeps_its_widths(tmp_path):
    x, y = drawn("fanning", 1000, seed=0)
    model = RidgeRegressor(intervals="local").fit(x, y)
    model.model_.save(tmp_path / "model.parquet")
    found = ridgelab.load_model(tmp_path / "model.parquet").predictions(x)
    pd.testing.assert_frame_equal(found, model.model_.predictions(x))
    widths = (found.upper - found.lower)[x.a.argsort()].values
    assert widths[-100:].mean() > 2 * widths[:100].mean()


@pytest.mark.slow
def test_one_width_is_warned_of_only_where_the_spread_varies():
    def warnings(kind, seed, **options):
        model = RidgeRegressor(**options).fit(*drawn(kind, 600, seed))
        return model.notes_.query("code == 'uneven_spread'").text.tolist()

    assert not any(warnings("even", seed) for seed in range(30))
    (text,) = warnings("fanning", 0, intervals="constant")
    assert "intervals" in text
    assert "errors" in text
    assert not warnings("fanning", 0, intervals="local", errors="robust")
