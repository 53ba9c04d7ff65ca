"""Huber's family, and the warning that a few wild rows have spoilt a fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from ridgelab import RidgeRegressor


def drawn(count, seed, wild=0.0, noise=0.5):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(count, 4)), columns=list("abcd"))
    mean = 20 + 2 * x.a + 2 * np.sin(2 * x.b) + x.c * x.d
    y = mean + noise * random.normal(size=count)
    y[: round(wild * count)] *= 100
    return x, y, mean


def test_a_line_minimises_the_smooth_huber_loss():
    x, y, _ = drawn(300, seed=0, wild=0.03)
    model = RidgeRegressor(5.0, "huber", standardize=False).fit(x, y)
    delta = 1.287 * model.model_.saved.family.scale

    def errors(w):
        return y - w[0] - x @ w[1:]

    def cost(w):
        return 2 * delta**2 * np.hypot(1, errors(w) / delta).sum() + 5 * w[1:] @ w[1:]

    best = optimize.minimize(cost, [20, 0, 0, 0, 0], method="BFGS", jac="3-point").x
    np.testing.assert_allclose([model.intercept_, *model.coef_], best, atol=1e-4)
    assert delta / 1.287 == pytest.approx(errors(best)[9:].std(), rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("unit", "noise"), [(1, 0.5), (1e7, 0.5), (1e-6, 0.5), (1, 0.02)])
def test_wild_rows_cost_it_little_in_any_unit(unit, noise):
    new_x, new_y, mean = drawn(2000, seed=1, noise=noise)
    x, clean, _ = drawn(1000, seed=0, noise=noise)
    _, spoilt, _ = drawn(1000, seed=0, wild=0.02, noise=noise)
    robust = RidgeRegressor(family="huber", effects="pairs").fit(x, unit * spoilt)
    plain = RidgeRegressor(effects="pairs").fit(x, clean)
    errors = np.abs([robust.predict(new_x) / unit - mean, plain.predict(new_x) - mean])
    assert np.median(errors[0]) < 1.3 * np.median(errors[1])
    ends = robust.predict_interval(new_x, 0.8) / unit
    assert 0.76 < new_y.between(ends.lower, ends.upper).mean() < 0.88
    assert not (robust.notes_.level == "warning").any()


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "auto"])
def test_a_spoilt_fit_says_so_and_how_to_mend_it(effects):
    x, y, _ = drawn(600, seed=0, wild=0.01)
    notes = RidgeRegressor(family="auto", effects=effects).fit(x, y).notes_.set_index("code")
    assert "family='huber'" in notes.text["wild_rows"]
    assert f"in rows {np.argmax(y) + 1}, " in notes.text["wild_rows"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["normal", "student", "skewed", "claims"])
def test_an_honest_long_tail_raises_no_such_alarm(kind):
    x, y, mean = drawn(800, seed=0)
    random = np.random.default_rng(1)
    y = {
        "normal": y,
        "student": mean + random.standard_t(2.5, len(x)),
        "skewed": np.exp(mean / 5 + 1.3 * random.normal(size=len(x))),
        "claims": (random.random(len(x)) < 0.04) * random.exponential(1000, len(x)),
    }[kind]
    for effects in ("linear", "auto"):
        assert "wild_rows" not in set(RidgeRegressor(effects=effects).fit(x, y).notes_.code)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ratings", "codes", "second target"])
def test_other_kinds_of_spoilt_fit_are_found(kind):
    x, y, _ = drawn(800, seed=0)
    if kind == "ratings":
        y = (y / 3).round().where(y.index >= 8, 70)
    elif kind == "codes":
        y = y.where(y.index >= 64, 999)
    else:
        y = pd.DataFrame({"first": y, "second": drawn(800, seed=0, wild=0.01)[1]})
    notes = RidgeRegressor(effects="pairs").fit(x, y).notes_.query("code == 'wild_rows'")
    assert len(notes) == 1 and ("'second'" in notes.text.iloc[0]) == (kind == "second target")


@pytest.mark.slow
def test_the_scale_is_that_of_the_errors_in_a_sparse_fit_too():
    x, _, _ = drawn(3000, seed=0)
    random = np.random.default_rng(1)
    shops = random.integers(350, size=len(x))
    y = 5 * x.a + 5 * random.normal(size=350)[shops] + random.normal(size=len(x))
    model = RidgeRegressor(family="huber", effects="curves")
    model.fit(x.assign(shop=[f"shop {each}" for each in shops]), y)
    assert "many_levels" in set(model.terms_.kind)
    assert 0.9 < model.model_.saved.family.scale < 1.3
