"""Scores and intervals come from rows that the whole fit has not seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from helpers import table_study
from ridgelab import RidgeClassifier, RidgeRegressor, load_model
from ridgelab.regression.assessment import assess_quickly
from ridgelab.regression.fit import Fitting, Recipe
from ridgelab.regression.validation import cross_validate, needs_refits, validate
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.planning import derived


@pytest.fixture(autouse=True)
def one_thread():
    """As in a job. More would only contend for the cores, on matrices so small."""
    with threadpool_limits(1):
        yield


def prepared(folder, table, effects="auto", **keys):
    """Return a table's data set under its linear design, and the recipe of its fit."""
    study = table_study(folder, table, config={"ridge": {"effects": effects}}, **keys)
    line = table_study(folder, table, config={"ridge": {"effects": "linear"}}, **keys).dataset()
    return line, as_type(Recipe)(derived.recipe_of_fit(study.config))


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return x, random.normal(size=rows)


def curved(rows, seed=0):
    x, errors = noise(rows, 4, seed)
    return x, np.sin(2 * x.x0) + 0.5 * x.x1 * x.x2 + errors


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "curves", "auto"])
@pytest.mark.parametrize("seed", range(2))
def test_pure_noise_with_more_columns_than_rows_scores_near_0(effects, seed):
    model = RidgeRegressor(effects=effects, cv=5).fit(*noise(60, 100, seed))
    said = model.scores_.iloc[0]
    x, y = noise(3000, 100, seed=9)
    assert said.r2 < 0.12
    assert said.rmse == pytest.approx(np.sqrt(np.mean((model.predict(x) - y) ** 2)), rel=0.25)


@pytest.mark.slow
def test_classes_that_nothing_predicts_score_as_chance():
    x, y = noise(120, 60)
    said = RidgeClassifier(effects="pairs", cv=5).fit(x, y > 0).scores_.iloc[0]
    assert said.auc < 0.62 and said.deviance > 0.97 * 2 * np.log(2)


@pytest.mark.parametrize(
    "keys",
    [{}, {"split": "group", "split_column": "k"}, {"split": "time", "split_column": "k"}],
    ids=["rows", "groups", "time"],
)
def test_a_folds_own_targets_play_no_part_in_its_predictions(tmp_path, keys):
    x, y = curved(400)
    random = np.random.default_rng(1)
    table = x.assign(y=np.exp(y), k=random.integers(80, size=400))
    data, recipe = prepared(tmp_path, table, folds=4, **keys)
    final = Fitting(data, recipe).data.design
    is_last = data.parts == 3
    (stored,) = (block.copy() for block, _, _ in data.stored(1))
    stored[-2, is_last] = random.lognormal(5, 3, is_last.sum())
    spoilt = replace(data, rows=[stored], pieces=())

    before, after = (
        cross_validate(own, recipe, final, data.parts, (2, 3)) for own in (data, spoilt)
    )
    own = before.parts == 3
    assert np.isfinite(before.eta[:, 0]).all()
    np.testing.assert_array_equal(after.eta[..., own], before.eta[..., own])
    # The other fold is predicted from the spoilt one, unless that comes after it.
    assert np.array_equal(after.eta[:, 0, ~own], before.eta[:, 0, ~own]) == data.units.ordered


def errors_by_both_ways(data, recipe):
    """Return the mean deviance by the short cut, and by refitting without each fold."""
    fitting = Fitting(data, recipe)
    (quick,) = assess_quickly(fitting)
    folds = tuple(range(data.parts.max() + 1))
    held_out = cross_validate(data, recipe, fitting.data.design, data.parts, folds)
    etas = quick.predicted[0], held_out.eta[0, 0]
    return [data.family.deviance(eta, quick.actual).mean() for eta in etas]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("rows", "columns", "signal"), [(80, 300, 0), (80, 300, 3), (300, 40, 1)])
def test_a_lines_short_cut_is_near_the_reference(tmp_path, family, rows, columns, signal):
    ratios = []
    for seed in range(4):
        x, errors = noise(rows, columns, seed)
        y = signal * x.sum(axis=1) / columns**0.5 + errors
        table = x.assign(y=y if family == "gaussian" else (y > 0).astype(int))
        (tmp_path / str(seed)).mkdir()
        data, recipe = prepared(tmp_path / str(seed), table, "linear", family=family, folds=20)
        assert validate(data, data.design, recipe) is None
        ratios.append(np.divide(*errors_by_both_ways(data, recipe)))
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)


@pytest.mark.slow
def test_the_short_cut_for_chosen_terms_is_taken_only_where_it_is_near_the_reference(tmp_path):
    def ratio(x, y, folder):
        folder.mkdir()
        data, recipe = prepared(folder, x.assign(y=y), "pairs", folds=5)
        is_needed = needs_refits(data, Fitting(data, recipe).data.design, recipe)
        return np.divide(*errors_by_both_ways(data, recipe)), is_needed

    x, errors = noise(14_000, 12)
    of_many, is_needed = ratio(x, np.sin(2 * x.x0) + errors, tmp_path / "many")
    assert not is_needed and of_many == pytest.approx(1, abs=0.01)
    of_few, is_needed = ratio(*noise(150, 40), tmp_path / "few")
    assert is_needed and of_few < 0.95


@pytest.mark.slow
def test_intervals_of_a_chosen_model_cover_fresh_rows():
    covered = []
    for seed in range(6):
        x, y = curved(150, seed)
        x = x.join(noise(150, 12, seed + 50)[0].add_prefix("junk"))
        model = RidgeRegressor(effects="pairs", cv=5).fit(x, y)
        new, actual = curved(2000, seed + 100)
        ends = model.predict_interval(new.join(noise(2000, 12, 7)[0].add_prefix("junk")), 0.9)
        covered.append(actual.between(ends.lower, ends.upper).mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.03)


@pytest.mark.slow
def test_the_workflow_says_how_it_scored_and_both_its_models_have_intervals_that_cover(tmp_path):
    x, y = curved(900)
    config = {"ridge": {"effects": "auto"}}
    study = table_study(tmp_path, x.assign(y=y), config=config, test_fraction=0.3, folds=5)
    assert set(study["scores"].scored_on) == {"folds", "test"}
    assert "chosen_again" in set(study["model_notes"].code)
    new, actual = curved(4000, seed=1)
    for name in ("model", "final_model"):
        ends = load_model(study.publish(f"tables/{name}.parquet")).predict_interval(new)
        assert actual.between(ends.lower, ends.upper).mean() == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("final_is_logged", [False, True])
def test_a_fold_that_chooses_the_other_scale_is_turned_to_the_final_one(tmp_path, final_is_logged):
    x, errors = noise(1500, 2)
    y = np.exp(1.5 * x.x0 + 0.3 * errors) if not final_is_logged else 20 + 4 * x.x0 + errors
    data, recipe = prepared(tmp_path, x.assign(y=y), folds=3)
    chosen = Fitting(data, recipe).data.design
    assert chosen.outcome.log != final_is_logged
    final = replace(chosen, outcome=replace(chosen.outcome, log=final_is_logged))
    eta = cross_validate(data, recipe, final, data.parts, (0, 1, 2)).eta[0, 0]
    actual = np.log(y) if final_is_logged else y
    assert eta.mean() == pytest.approx(actual.mean(), rel=0.03)
    assert np.corrcoef(eta, actual)[0, 1] > 0.85


def test_a_fold_is_predicted_as_predict_would_beyond_the_range_of_the_other_rows():
    x, errors = noise(300, 2)
    y = x.x0 + errors
    x.loc[0, "x0"] = 999
    for family, target in (("gaussian", y), ("poisson", np.round(np.exp(y / 2)))):
        model = RidgeRegressor(family=family, effects="auto", cv=5).fit(x, target)
        assert model.scores_.rmse[0] < 1.3 * target.std()


def test_a_drifting_column_is_scored_as_later_rows_are_predicted(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"k": range(220), "x": np.linspace(0, 44, 220)})
    table["y"] = table.x + random.normal(size=220)
    keys = {"split": "time", "split_column": "k", "test_fraction": 0.09, "transform": "none"}
    scores = table_study(tmp_path, table, config={"ridge": {"effects": "curves"}}, **keys)["scores"]
    by_way = scores.query("model == 'ridge'").set_index("scored_on").rmse
    assert by_way["later_folds"] == pytest.approx(by_way["test"], rel=0.25)


@pytest.mark.slow
def test_a_fold_that_holds_all_of_a_class_is_still_scored():
    x, _ = noise(80, 3)
    model = RidgeClassifier(effects="auto", cv=5).fit(x, np.arange(80) == 0)
    assert model.scores_.rows[0] == 80 and model.scores_.deviance[0] > 0.12
    assert "scored_by_the_mean" in set(model.notes_.code)


@pytest.mark.slow
def test_the_accuracy_of_a_chosen_model_has_the_interval_of_a_proportion():
    x, errors = noise(900, 2)
    x["shop"] = [f"shop {each}" for each in np.random.default_rng(1).integers(320, size=900)]
    effects = x.shop.map(dict(zip(x.shop, noise(900, 1, seed=2)[1], strict=True)))
    y = np.digitize(x.x0 + effects + errors, [-0.7, 0.7])
    said = RidgeClassifier(effects="curves", cv=3).fit(x, y).scores_.iloc[0]
    assert said.accuracy_upper - said.accuracy_lower == pytest.approx(2 * 1.96 * 0.5 / 30, rel=0.2)
