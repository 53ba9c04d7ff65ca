"""What the product claims holds over many data sets: its intervals, its scores and its means."""

from itertools import product

import pytest

from simulation import World, claims, claims_on_classes

FAMILIES = ["gaussian", "log", "binomial", "poisson", "gamma", "tweedie"]
WORLDS = [
    World(*each)
    for each in product(FAMILIES, ["plain", "weights", "groups"], ["noise", "weak", "skewed"])
]
WORLDS += [World(family, "plain", "far row") for family in FAMILIES]
WORLDS += [
    World(*each) for each in product(["binomial", "poisson"], ["plain", "weights"], ["rare"])
]
WORLDS += [World("poisson", rows, "overdispersed") for rows in ("plain", "weights", "groups")]

QUICK = {
    "gaussian-weights-skewed",
    "log-plain-far row",
    "binomial-plain-noise",
    "binomial-weights-weak",
    "poisson-plain-overdispersed",
}


@pytest.mark.parametrize(
    "world",
    [pytest.param(w, id=str(w), marks=() if str(w) in QUICK else pytest.mark.slow) for w in WORLDS],
)
@pytest.mark.slow
def test_claims_hold_on_fresh_rows(world):
    # Forty groups of mostly zeros are covered 92% of the time, and few draws could show 90%.
    found = claims(world, draws=400 if str(world) == "tweedie-groups-noise" else 60)
    mean = found.mean(numeric_only=True)
    print(
        f"\n{world}: {mean.round(3).to_dict()} {found.warnings.explode().value_counts().to_dict()}"
    )

    assert abs(mean.mean_error) < 0.06 * mean.deviation
    if world.family in ("gamma", "tweedie"):  # under whose links the totals need not agree
        assert world.kind == "far row" or mean.mean_ratio == pytest.approx(1, abs=0.03)
    elif world.family != "gaussian":  # whose mean is 0
        assert found.mean_ratio.between(0.94, 1.06).all()
    if world.family != "binomial":  # whose interval is that of the probability
        has_ties = world.family in ("poisson", "tweedie")  # an end that is a tie covers more
        assert 0.93 < mean.rows_covered < (1 if has_ties else 0.97)
    if world.kind == "far row":  # a typing error biases the fit, and no interval can know that
        unnamed = found[~found.names_a_row]
        assert (unnamed.loss / unnamed.fresh_loss).between(0.5, 2).all()
        assert world.family != "gaussian" or mean.names_a_row > 0.9
        return

    assert mean.coefficients_covered > 0.9
    assert mean.loss == pytest.approx(mean.fresh_loss, rel=0.07)
    if world.family == "binomial":
        assert mean.auc == pytest.approx(mean.fresh_auc, abs=0.03)
    if world.rows == "plain" and world.kind in ("noise", "weak") and world.family != "log":
        assert found.warnings.map(bool).mean() <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["noise", "weak", "skewed"])
@pytest.mark.parametrize("rows", ["plain", "weights", "groups"])
def test_claims_on_several_classes_hold_on_fresh_rows(rows, kind):
    found = claims_on_classes(World("multinomial", rows, kind), draws=40)
    mean = found.mean(numeric_only=True)
    print(f"\n{rows}-{kind}: {mean.round(3).to_dict()}")

    assert mean.log_loss == pytest.approx(mean.fresh_log_loss, rel=0.02)
    assert mean.accuracy == pytest.approx(mean.fresh_accuracy, abs=0.035)
    assert mean.zero_covered > 0.9
    assert mean.log_loss_covered > 0.85
    assert mean.accuracy_covered > 0.85
    if rows == "plain":
        assert found.warnings.map(bool).mean() <= 0.05
