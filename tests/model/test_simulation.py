"""What the product claims holds over many data sets: its intervals, its scores and its means."""

from itertools import product

import pytest

from simulation import World, claims

FAMILIES = ["gaussian", "log", "binomial", "poisson"]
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
def test_claims_hold_on_fresh_rows(world):
    found = claims(world, draws=60)
    mean = found.mean(numeric_only=True)
    print(
        f"\n{world}: {mean.round(3).to_dict()} {found.warnings.explode().value_counts().to_dict()}"
    )

    assert abs(mean.mean_error) < 0.06 * mean.deviation
    if world.family != "gaussian":  # whose mean is 0
        assert found.mean_ratio.between(0.94, 1.06).all()
    if world.family != "binomial":  # whose interval is that of the probability
        is_whole = world.family == "poisson"  # an interval of whole numbers covers more
        assert 0.93 < mean.rows_covered < (1 if is_whole else 0.97)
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
