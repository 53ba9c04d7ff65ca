"""The remainder: when it is kept, what it leaves readable, and what its scores promise."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ridgelab import InputError, RidgeClassifier, RidgeRegressor, load_model
from ridgelab.design.terms.term import encode
from ridgelab.numerics import kernel


def mean_of(x, together=2.0):
    return 2 * x.a + np.sin(3 * x.d) + together * x.a * x.b * x.c


def drawn(count, seed, together=2.0):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.uniform(-1.5, 1.5, (count, 7)), columns=list("abcdefg"))
    return x, mean_of(x, together) + random.normal(size=count) / 2


@pytest.fixture(scope="module")
def model():
    return RidgeRegressor(effects="auto").fit(*drawn(1000, seed=0))


def test_it_learns_what_three_columns_do_and_its_scores_hold(model):
    x, y = drawn(5000, seed=1)
    rmse = np.sqrt(np.mean(np.square(y - model.predict(x))))
    assert rmse < 0.62  # curves and pairs leave 1.4, and the noise is 0.5
    assert 0.95 < model.scores_.rmse[0] / rmse < 1.12
    ends = model.predict_interval(x)
    assert 0.93 < y.between(ends.lower, ends.upper).mean() < 0.98


def test_it_is_one_part_that_leaves_the_curves_as_they_are(model):
    x, _ = drawn(2000, seed=1)
    parts = model.explain(x)
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(x))
    assert np.std(parts.a - 2 * x.a) < 0.3 and np.std(parts.d - np.sin(3 * x.d)) < 0.25
    about = parts.attrs["(remainder)"]
    assert sorted(about["columns"]) == ["a", "b", "c"]
    share = parts["(remainder)"].var() / parts.sum(axis=1).var()
    assert about["share"] == pytest.approx(share, abs=0.05)
    assert "(remainder)" in set(model.importance_.column)
    assert "do together, mostly" in model._repr_html_()


def coverage_of_effects(model, x):
    """Return the share of the points of four curves whose intervals hold the true effect."""
    assert "remainder" in set(model.terms_.kind)
    truths = {"a": lambda a: 2 * a, "b": np.zeros_like, "c": np.zeros_like}
    truths["d"] = lambda d: np.sin(3 * d)
    covered = []
    for name, truth in truths.items():
        rows = model.effects_[model.effects_.column == name]
        effect = truth(rows.value) - truth(x[name]).mean()
        covered += ((rows.lower <= effect) & (effect <= rows.upper)).tolist()
    return np.mean(covered)


def test_the_intervals_of_the_curves_beside_it_cover(model):
    assert coverage_of_effects(model, drawn(1000, seed=0)[0]) > 0.85  # 0.5, if it is taken as known


@pytest.mark.slow
def test_so_they_do_beside_many_levels():
    x, y = drawn(1500, seed=0)
    random = np.random.default_rng(1)
    shops = random.integers(350, size=len(x))
    x["shop"] = [f"shop {each}" for each in shops]
    model = RidgeRegressor(effects="auto").fit(x, y + random.normal(size=350)[shops] / 2)
    assert set(model.intervals_.method) == {"simulated"}
    assert coverage_of_effects(model, x) > 0.85


@pytest.mark.slow
def test_the_interval_of_a_probability_allows_for_its_error():
    x, _ = drawn(2500, seed=0)
    y = np.random.default_rng(1).random(len(x)) < expit(mean_of(x))
    model = RidgeClassifier(effects="auto").fit(x, y)
    assert "remainder" in set(model.terms_.kind)
    new, _ = drawn(3000, seed=1)
    ends = model.predict_interval(new)
    assert 0.9 < expit(mean_of(new)).between(ends.lower, ends.upper).mean() < 0.99


def test_a_saved_one_holds_no_training_row_and_is_not_exported(model, tmp_path):
    x, _ = drawn(1000, seed=0)
    model.save(tmp_path / "model.parquet")
    again = load_model(tmp_path / "model.parquet")
    np.testing.assert_array_equal(again.predict(x), model.predict(x))
    term = again.saved.terms[-1]
    points = encode(term.axes, x.to_numpy().T).T * term.scales
    assert kernel.distances(points, np.array(term.centres)).min() > 0.003  # its rounding is 0.0005
    with pytest.raises(InputError, match=r"a remainder\. Fit it again with effects='pairs'"):
        again.export(tmp_path / "model.sql", to="sql")


@pytest.mark.parametrize("together", [0.0, 0.1])
def test_a_slight_gain_is_not_worth_it(together):
    model = RidgeRegressor(effects="auto").fit(*drawn(1000, seed=0, together=together))
    assert "remainder" not in set(model.terms_.kind)


def test_the_slopes_of_bumps_are_those_of_differences():
    random = np.random.default_rng(0)
    points, centres, heights = (random.normal(size=each) for each in ((50, 3), (8, 3), (1, 8)))
    steps = 1e-6 * np.eye(3)
    rises = [kernel.bumps(points + d, centres) - kernel.bumps(points - d, centres) for d in steps]
    wanted = [(heights @ rise / 2e-6).std() for rise in rises]
    np.testing.assert_allclose(kernel.slope_deviations(points, centres, heights), wanted, rtol=1e-5)
