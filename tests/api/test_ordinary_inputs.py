"""What Python users pass, and the limits that hold for them as for the command."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from sklearn.model_selection import TimeSeriesSplit

from ridgelab import InputError, RidgeClassifier, RidgeRegressor, load_model

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(400, 2)), columns=["a", "b"])
Y = X.a + RANDOM.normal(size=400)


def test_a_series_of_polars_with_no_name_is_a_target():
    y = (Y > 0).to_numpy()
    found, expected = (RidgeClassifier().fit(X, each).coef_ for each in (pl.Series(y), y))
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("option", ["gap", "max_train_size"])
def test_a_splitter_is_refused_by_the_option_that_cannot_be_kept(option):
    with pytest.raises(InputError, match=f"no {option}"):
        RidgeRegressor(cv=TimeSeriesSplit(3, **{option: 50})).fit(X, Y)


def test_the_limits_on_targets_classes_and_values():
    with pytest.raises(InputError, match="limit is 1,000 targets"):
        RidgeRegressor().fit(X, np.ones((400, 1001)))
    with pytest.raises(InputError, match="100"):
        RidgeClassifier().fit(X, np.arange(400) % 101)
    with pytest.raises(InputError, match=r"1e\+50"):
        RidgeRegressor().fit(X * 1e60, Y)


DAMAGE = {
    "a term's field": lambda about: about["terms"][0].pop("columns"),
    "a term": lambda about: about["terms"].pop(),
    "a column": lambda about: about["columns"].pop(),
    "a column's name": lambda about: about["columns"][0].pop("name"),
    "a target's errors": lambda about: about["targets"][0].pop("smearing"),
    "the dialect": lambda about: about.pop("dialect"),
}


@pytest.mark.parametrize("is_summed", [False, True])
@pytest.mark.parametrize("spoil", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_model_is_said_to_be(tmp_path, spoil, is_summed):
    RidgeRegressor(effects="curves").fit(X[:60], Y[:60]).save(path := tmp_path / "m")
    table = pq.read_table(path)
    about = json.loads(table.schema.metadata[b"ridgelab"])
    spoil(about)
    footer = table.schema.metadata if is_summed else {}
    pq.write_table(table.replace_schema_metadata(footer | {b"ridgelab": json.dumps(about)}), path)
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_the_power_of_tweedie_allows_for_unequal_exposures():
    random = np.random.default_rng(1)
    powers = []
    for _ in range(3):
        table = pd.DataFrame(
            {"x": random.normal(size=2000), "years": random.lognormal(0, 1.3, 2000)}
        )
        claims = random.poisson(table.years * np.exp(0.2 * table.x))
        y = random.gamma(claims, 50 * np.exp(0.2 * table.x))  # a shape of 1 is the power 1.5
        model = RidgeRegressor(family="tweedie", data={"exposure": "years"}).fit(table, y)
        powers.append(model.model_.saved.family.power)
    assert np.mean(powers) == pytest.approx(1.5, abs=0.02)
