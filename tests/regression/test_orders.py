"""Effects that are held to an order: at any values, against an oracle, and in what is shown."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from ridgelab import InputError, RidgeClassifier, RidgeRegressor


def houses(count, seed):
    """The price rises with the area at a rate of the town's, but for a dip that must not show."""
    random = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "area": random.uniform(0, 3, count),
            "age": random.uniform(0, 1, count),
            "town": random.choice(list("abc"), count),
            "floor": random.normal(size=count),
        }
    )
    rate = x.town.map({"a": 0, "b": 0.6, "c": 1.2}) + 0.5 * (x.floor > 0) + 0.6 * (1 - x.age)
    mean = rate * x.area - 0.6 * np.exp(-20 * (x.area - 1.5) ** 2) - x.age
    return x, mean.to_numpy(), random


def least_steps(model, rows, column, grid):
    """Return the least change in η, along a grid of one column, over some rows."""
    moved = rows.loc[rows.index.repeat(len(grid))].assign(**{column: np.tile(grid, len(rows))})
    return np.diff(model.linear_predictor(moved).reshape(len(rows), len(grid))).min()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "huber"])
def test_the_order_holds_in_every_row_and_costs_little(family):
    x, mean, random = houses(4000 if family == "binomial" else 1200, seed=0)
    noisy = mean + random.normal(size=len(x)) / 2
    orders = {"effects": "pairs", "increasing": "area", "decreasing": ["age"]}
    if family == "binomial":
        model = RidgeClassifier(**orders).fit(x, 3 * mean + random.logistic(size=len(x)) > 3)
    else:
        y = random.poisson(np.exp(mean / 2)) if family == "poisson" else noisy
        model = RidgeRegressor(family=family, **orders).fit(x, y)
    new, truth, _ = houses(300, seed=1)
    if family in ("gaussian", "huber"):
        assert np.std(model.predict(new) - truth) < 0.3
    assert "area × town" in set(model.terms_["columns"])
    odd = new[:40].assign(town=[*"abcz", None] * 8, floor=[-9, 0.1, 9, np.nan] * 10)
    assert least_steps(model.model_, odd, "area", np.linspace(-1, 4, 301)) > -1e-12
    assert least_steps(model.model_, odd, "age", np.linspace(2, -1, 301)) > -1e-12

    own = model.effects_.query("column == 'area'")
    assert np.diff(own.effect).min() > -1e-12
    assert model.importance_.column[0] == "area"
    parts = model.explain(new)
    np.testing.assert_allclose(parts.sum(axis=1), model.model_.linear_predictor(new))
    assert np.ptp(own.effect) == pytest.approx(np.polyfit(new.area, parts.area, 1)[0] * 3, rel=0.25)


@pytest.mark.parametrize("seed", range(6))
def test_a_line_is_the_bounded_least_squares_fit(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(80, 6)) @ (np.eye(6) + random.normal(size=(6, 6)) / 2)
    y = x @ random.normal(size=6) / 2 + random.normal(size=80)
    model = RidgeRegressor(3.0, standardize=False, increasing=[0, 1, 2], decreasing=[3, 4])
    model.fit(x, y)
    stacked = np.vstack([x - x.mean(axis=0), 3**0.5 * np.eye(6)])
    bounds = ([0] * 3 + [-np.inf] * 3, [np.inf] * 3 + [0, 0, np.inf])
    best = optimize.lsq_linear(stacked, np.append(y - y.mean(), [0] * 6), bounds, "bvls").x
    np.testing.assert_allclose(model.predict(x), (x - x.mean(axis=0)) @ best + y.mean(), atol=1e-8)


def test_an_order_that_cannot_apply_is_refused_and_one_against_the_rows_is_named():
    x, mean, _ = houses(200, seed=0)
    for model, y, message in [
        (RidgeRegressor(increasing="town"), mean, "not a column of numbers"),
        (RidgeRegressor(increasing="aera"), mean, "area"),
        (RidgeRegressor(increasing="age", decreasing="age"), mean, "in both"),
        (RidgeClassifier(increasing="age"), x.town, "two classes"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(x, y)
    notes = RidgeRegressor(decreasing="area").fit(x, mean).notes_.set_index("code")
    assert "'area'" in notes.text["held_level"]
