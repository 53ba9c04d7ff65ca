"""Unpenalised columns, a fixed λ, a log target, several targets and wide tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import oracles
import ridgelab
from helpers import TINY, Workflow, coefficients_at, merged, table_study
from ridgelab import InputError

X, Y = oracles.random_problem("tall", 2)
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(y=Y)


def partly_penalised(x, y, lam, free):
    z = np.column_stack([np.ones(len(y)), x])
    penalty = np.diag([0, *(np.sqrt(lam) * (k not in free) for k in range(x.shape[1]))])
    return np.linalg.lstsq(np.vstack([z, penalty]), np.r_[y, np.zeros(len(penalty))])[0]


@pytest.mark.parametrize("shape", ["tall", "wide", "deficient"])
def test_unpenalised_columns_and_their_leave_one_out(tmp_path, shape):
    x, y = oracles.random_problem(shape, 3)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    config = {"ridge": {"lambdas": [7], "unpenalized": ["x1", "X0"]}}
    study = table_study(tmp_path, frame, config=config, standardize=False)
    np.testing.assert_allclose(
        coefficients_at(study, 7), partly_penalised(x, y, 7, [0, 1]), atol=1e-10
    )
    fits = (partly_penalised(np.delete(x, k, 0), np.delete(y, k), 7, [0, 1]) for k in range(len(y)))
    errors = [y[k] - fit[0] - x[k] @ fit[1:] for k, fit in enumerate(fits)]
    assert study["ridge_fits"].loo_mse[0] == pytest.approx(np.mean(np.square(errors)), rel=1e-8)


def test_an_unpenalised_category_frees_all_its_dummies(tmp_path, sales):
    config = {"ridge": {"select": 1e12, "unpenalized": "region"}}
    model = table_study(tmp_path, sales, config=config, reference="commonest")["final_model"]
    means, found = sales.groupby("region").y.mean(), model.set_index("feature").ridge
    base = sales.region.mode()[0]
    effects = (means - means[base]).drop(base).add_prefix("region=")
    np.testing.assert_allclose(found[effects.index], effects, rtol=1e-8)


BAD = {
    "a log of zero": (
        FRAME.assign(y=np.arange(30) % 7),
        {},
        {"transform": "log"},
        "'y' holds 0 in row 1,",
    ),
    "an unknown column": (FRAME, {"unpenalized": ["aa"]}, {}, "no column 'aa'. Did you mean 'a'"),
    "the target": (FRAME, {"unpenalized": ["y"]}, {}, "'y', which is no predictor"),
    "collinear": (
        FRAME.assign(e=X[:, 0] - X[:, 1]),
        {"unpenalized": list("abce")},
        {},
        "a, b and e are exactly",
    ),
    "constant": (FRAME.assign(e=3), {"unpenalized": ["e"]}, {}, "e is constant"),
    "too many": (
        FRAME.head(4),
        {"unpenalized": list("abcd")},
        {},
        "4 training rows are too few for 4",
    ),
    "one group": (
        FRAME.assign(g="x"),
        {},
        {"split": "group", "split_column": "g"},
        "'g' has only 1",
    ),
}


@pytest.mark.parametrize(("frame", "ridge", "data", "message"), BAD.values(), ids=BAD)
def test_bad_input_names_the_column_and_the_cause(tmp_path, frame, ridge, data, message):
    with pytest.raises(InputError, match=message):
        table_study(tmp_path, frame, config={"ridge": ridge}, **data)["final_model"]


def skewed(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["a", "b"])
    return frame.assign(y=np.exp(3 + 0.8 * frame.a + 0.5 * random.normal(size=rows)))


def test_a_log_target_is_scored_and_predicted_as_a_mean_in_its_own_units(tmp_path):
    frame = skewed(4000, 0)
    study = table_study(tmp_path, frame, transform="log", test_fraction=0.3)
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    new = pd.DataFrame({"a": [0, 1], "b": 0})
    np.testing.assert_allclose(model.predict(new), np.exp(3 + 0.8 * new.a + 0.125), rtol=0.03)
    found = study["residuals"]
    np.testing.assert_allclose(found.actual, frame.y)
    assert study["scores"].rmse[0] == pytest.approx(
        np.sqrt(np.mean((found.actual - found.predicted) ** 2))
    )
    assert study["model_scores"].test_mse[0] == pytest.approx(study["scores"].rmse[3] ** 2)
    assert "the mean, not the median" in study["model_notes"].text[0]


@pytest.mark.slow
def test_the_log_is_suggested_only_where_it_scores_better(tmp_path):
    frame = skewed(3000, 1)
    linear = frame.assign(a=frame.y, y=frame.y + frame.b + 5)
    said = [" ".join(table_study(tmp_path, each)["model_notes"].text) for each in (frame, linear)]
    assert ["--transform log" in text for text in said] == [True, False]


@pytest.mark.slow
def test_each_of_several_targets_is_fitted_as_if_alone(tmp_path):
    frame = FRAME.assign(z=X[:, 0] + np.cos(np.arange(30)) * 3)
    keys = {"config": {"ridge": {"lambdas": [0, 1]}}, "test_fraction": 0.3}
    both = table_study(tmp_path, frame, target=["y", "z"], **keys)
    names = "ridge_fits coefficients lambda_choices model final_model intervals scores residuals"
    tables = {name: both[name] for name in names.split()}
    for target, other in ("yz", "zy"):
        alone = table_study(tmp_path, frame, target=target, drop=other, **keys)
        for name, table in tables.items():
            its = table[table.target == target].drop(columns="target").reset_index(drop=True)
            pd.testing.assert_frame_equal(its, alone[name], rtol=1e-6, obj=name)


@pytest.mark.slow
def test_the_whole_study_of_two_log_targets_at_a_fixed_lambda(tmp_path):
    workflow, frame = Workflow(tmp_path), skewed(60, 2)
    frame.assign(z=frame.y**0.5 + frame.b**2, w=1 + frame.index % 3).to_csv(
        tmp_path / "t.csv", index=False
    )
    workflow.configure({"ridge": {"select": 0, "unpenalized": ["a"]}})
    flags = ["--target", "y", "--target", "z", "--transform", "log", "--weights", "w"]
    assert "How well does it predict 'z'? RMSE" in " ".join(
        workflow.ridgelab("run", "t.csv", *flags).split()
    )
    assert set(workflow.tables()["final_model"].feature) == {"(intercept)", "a", "b"}
    workflow.ridgelab("predict", "results", "t.csv", "--output", "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    columns = [f"{name}_{target}" for target in "yz" for name in ("prediction", "lower", "upper")]
    assert list(found) == ["row", *columns, "note"] and (found.lower_z < found.prediction_z).all()
    np.testing.assert_allclose(
        ridgelab.load_model(workflow.results).predict(frame), found[columns[::3]]
    )


def wide(rows, features):
    random = np.random.default_rng(0)
    x = 3 + random.normal(size=(rows, 4)) @ random.normal(size=(4, features))
    x = (x + random.normal(size=x.shape)) * random.uniform(0.1, 10, features)
    return x, x[:, :50] @ random.normal(size=50) + random.normal(size=rows)


@pytest.mark.parametrize("twins", [False, True], ids=["by Gram", "by QR"])
@pytest.mark.parametrize("keys", [{}, {"standardize": False}, {"intercept": False}], ids=str)
def test_a_reduced_table_gives_the_dense_results(tmp_path, monkeypatch, keys, twins):
    x, y = wide(24, 60)
    x[5], x[:, 7] = x[4] if twins else x[5], 1.5
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y, w=1 + np.arange(24) % 3)
    config = merged(TINY, {"ridge": {"unpenalized": ["x3"], "errors": "robust", "lambdas": [1, 9]}})
    config["data"] = {"folds": 4}

    def tables(name):
        (folder := tmp_path / name).mkdir()
        study = table_study(folder, frame, config=config, weights="w", test_fraction=0.25, **keys)
        found = {
            name: study[name]
            for name in ("coefficients", "model", "final_model", "residuals", "scores")
        }
        found["intervals"] = study["intervals"].query("model == 'ridge'")
        del found["intervals"]["effective_units"]  # which a wide table does not give
        if twins:  # least squares then refits each fold, which a reduced table does not rescale
            found["scores"] = found["scores"].drop(1)
        found["fits"] = study["ridge_fits"][["train_mse", "test_mse", "df", "weight_norm"]]
        return found | {"reduced": pd.DataFrame([study.dataset().width])}

    dense = tables("dense")
    monkeypatch.setattr("ridgelab.design.dataset.NARROW", 30)
    reduced = tables("reduced")
    assert reduced.pop("reduced").iat[0, 0] < 20 < dense.pop("reduced").iat[0, 0]
    for name, table in reduced.items():
        pd.testing.assert_frame_equal(table, dense[name], rtol=1e-5, atol=1e-8, obj=name)


@pytest.mark.slow
def test_every_route_fits_six_thousand_features_as_scikit_learn_does(tmp_path):
    x, y = wide(30, 6000)
    np.savez(tmp_path / "t.npz", X=x, y=y)
    frame = pd.DataFrame(x, columns=[f"x{k + 1}" for k in range(6000)]).assign(y=y)
    fit, model = ridgelab.choose_lambda(x, y), ridgelab.RidgeRegressor().fit(x, y)
    expected = Ridge(fit.lam).fit(x / x.std(axis=0), y)
    found = [[fit.intercept, *fit.coefficients], [model.intercept_, *model.coef_]]
    for source in ((tmp_path / "t.npz", ""), (frame.to_parquet(), "t.parquet")):
        found.append(
            table_study(tmp_path, *source, intercept=True, standardize=True)["final_model"].ridge
        )
    np.testing.assert_allclose(
        found, [[expected.intercept_, *expected.coef_ / x.std(axis=0)]] * 4, rtol=1e-6, atol=1e-12
    )
    np.testing.assert_allclose(model.predict(x), expected.predict(x / x.std(axis=0)))
    run = ridgelab.descend(x, y, lam=fit.lam, alpha=0.5, beta=0.5)
    np.testing.assert_allclose(run.coefficients, fit.coefficients, atol=1e-6)
    assert ridgelab.diagnose(x).rank == 29 and "6,000 features" in repr(model.summary())
