"""`RidgeRegressor` and `load_model`."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import oracles
import ridgelab
from helpers import table_study
from ridgelab import InputError, RidgeRegressor
from ridgelab.cli.predict import predict

X, Y = oracles.random_problem("tall", 4)
FRAME = pd.DataFrame(X, columns=list("abcde"))


@parametrize_with_checks([RidgeRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def messy(sales):
    sales.loc[::5, "ads"], sales.loc[3, "region"], sales.loc[8, "y"] = np.nan, None, np.nan
    days = pd.date_range("2025-01-01", periods=40).strftime("%d/%m/%Y")
    extra = {"day": days, "name": [f"shop {k}" for k in range(40)], "w": 1 + sales.index % 3}
    return sales.assign(price=sales.price.map("${}".format), **extra).set_axis(sales.index[::-1])


def test_a_raw_frame_gives_the_workflows_model_by_either_route(tmp_path, messy):
    x = messy.drop(columns=["y", "w"])
    model = RidgeRegressor().fit(x, messy.y, messy.w)
    study = table_study(tmp_path, messy, weights="w", test_fraction=0.3)
    pd.testing.assert_frame_equal(model.intervals_, study["intervals"], rtol=1e-9)
    model.save(tmp_path / "models" / "mine")
    study.publish("tables/final_model.parquet")
    for path in (study.results, tmp_path / "models" / "mine"):
        predict(path, tmp_path / "table.csv", tmp_path / "out.csv", {})
        written = pd.read_csv(tmp_path / "out.csv").set_axis(x.index)
        np.testing.assert_allclose(ridgelab.load_model(path).predict(messy), model.predict(x))
        np.testing.assert_allclose(written.prediction, model.predict(x[x.columns[::-1]]))
        pd.testing.assert_frame_equal(written[["lower", "upper"]], model.predict_interval(x))


def test_it_works_inside_scikit_learns_tools(sales):
    pipeline = make_pipeline(PolynomialFeatures(2, include_bias=False), RidgeRegressor(3))
    theirs = make_pipeline(PolynomialFeatures(2, include_bias=False), StandardScaler(), Ridge(3))
    np.testing.assert_allclose(*(cross_val_score(each, X, Y) for each in (pipeline, theirs)))
    search = GridSearchCV(RidgeRegressor(), {"lam": np.array([0.1, 1e4])})
    assert search.fit(sales.drop(columns="y"), sales.y).best_params_ == {"lam": 0.1}


@pytest.mark.parametrize("cv", [KFold(5, shuffle=True, random_state=0), TimeSeriesSplit(4)])
def test_a_splitter_chooses_lambda(cv):
    def error(lam):
        model = make_pipeline(StandardScaler(), Ridge(lam))
        return -cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error").mean()

    y = Y + 4 * np.sin(np.arange(30) ** 2)
    best = RidgeRegressor(cv=cv).fit(X, y).lambda_
    assert error(best) < min(error(best * 1.02), error(best / 1.02))


def test_groups_keep_twin_rows_from_predicting_each_other():
    random, groups = np.random.default_rng(0), np.arange(120) // 4
    x, y = random.normal(size=(30, 40))[groups], random.normal(size=30)[groups]
    x = x + 0.01 * random.normal(size=x.shape)
    blind, aware = (RidgeRegressor().fit(x, y, groups=each) for each in (None, groups))
    assert blind.scores_.r2[0] > 0.9 and aware.scores_.r2[0] < 0.3
    assert aware.lambda_ > 100 * blind.lambda_ and set(aware.intervals_.method) == {"cluster"}


def test_the_summary_says_what_was_done_and_keeps_names_as_text(messy):
    x = messy.drop(columns="y").rename(columns={"ads": "<b>\x1b[2J"})
    model = pickle.loads(pickle.dumps(RidgeRegressor(2.5).fit(x, messy.y)))
    text, page = str(model.summary()), model.summary()._repr_html_()
    for words in ("from 39 rows. λ = 2.5", "RMSE is", "region=west", "Warning: Filled", "shrinks"):
        assert words in text and words in page
    assert "\x1b" not in text and "<b>" not in page and max(map(len, text.splitlines())) <= 100


BAD = {
    "the target in X": ({}, (FRAME, FRAME.a), "'a' of X is the target itself"),
    "another order": ({}, (FRAME.sort_values("a"), pd.Series(Y)), "index of x in another order"),
    "a short y": ({}, (FRAME, Y[1:]), "each of the 30 rows"),
    "a text y": ({}, (FRAME, ["no"] * 30), "has one class"),
    "a criterion": ({"lam": "lo"}, (X, Y), "^lam must be"),
    "a log": ({"log_target": True}, (X, 0 * Y), "'y' holds 0 in row 1"),
    "a position": ({"unpenalized": [5]}, (X, Y), "from 0 to 4"),
    "a name": ({"unpenalized": "f"}, (FRAME, Y), "^unpenalized: the table has no column 'f'"),
    "a key": ({"data": {"categoricals": []}}, (FRAME, Y), "Did you mean 'categorical'"),
    "one group": ({}, (X, Y, None, ["a"] * 30), "'groups' has only 1 distinct value"),
    "a gap in groups": ({}, (X, Y, None, [None, *range(29)]), "groups must have a value"),
    "no groups": ({"errors": "cluster"}, (X, Y), "only if fit is given groups"),
    "a splitter": ({"cv": ShuffleSplit(random_state=0)}, (X, Y), "cv must test each row once"),
}


@pytest.mark.parametrize(("options", "given", "message"), BAD.values(), ids=BAD)
def test_bad_input_names_its_cause(options, given, message):
    with pytest.raises(InputError, match=message):
        RidgeRegressor(**options).fit(*given)


@pytest.mark.slow
def test_only_an_estimator_imports_scikit_learn(tmp_path):
    RidgeRegressor().fit(X, Y).save(tmp_path / "m.parquet")
    script = (
        "import sys, ridgelab; ridgelab.load_model('m.parquet').predict([[1, 2, 3, 4, 5]]); "
        "ridgelab.diagnose([1, 2, 4]); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"False\n"


def test_the_functions_results_have_labelled_views():
    fit, found = ridgelab.choose_lambda(FRAME, Y), ridgelab.diagnose(FRAME)
    assert fit.by_feature["e"] == fit.coefficients[-1] and fit.by_criterion["loo"] == fit.lam
    assert found.by_feature["b"] == found.vif[1]
    assert found.by_component["c"].tolist() == found.proportions[2].tolist()
