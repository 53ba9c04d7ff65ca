"""A penalty operator, the distance to the true solution, and stopping by the noise."""

import numpy as np
import pytest

import ridgelab
from helpers import TINY, InProcess, coefficients_at

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(30, 9)) * np.linspace(1, 3, 9)
TRUTH = np.sin(np.arange(9) / 2)
Y = X @ TRUTH + RANDOM.normal(size=30)
OPERATORS = {
    "first_difference": np.diff(np.eye(9), axis=0),
    "second_difference": np.diff(np.eye(9), 2, axis=0),
    "tall": RANDOM.normal(size=(12, 9)),
    "singular": np.repeat(RANDOM.normal(size=(3, 9)), 4, axis=0),
}


def study_of(folder, name, *configs, **data):
    is_own = "difference" not in name
    np.savez(folder / "p.npz", X=X, y=Y, w_true=TRUTH, **{"L": OPERATORS[name]} if is_own else {})
    config = {
        "data": {"path": str(folder / "p.npz"), "folds": 5} | data,
        "ridge": {"operator": None if is_own else name, "lambdas": [4], "select": 4},
    }
    return InProcess(
        folder / "results", {k: v for k, v in TINY.items() if k != "data"}, config, *configs
    )


def solved(x, y, operator, lam=4):
    return np.linalg.solve(x.T @ x + lam * operator.T @ operator, x.T @ y)


@pytest.mark.parametrize("name", OPERATORS)
def test_the_penalty_is_on_the_operators_image(tmp_path, name):
    operator = OPERATORS[name]
    study = study_of(tmp_path, name)
    expected = solved(X, Y, operator)
    assert coefficients_at(study, 4).values == pytest.approx(expected, abs=1e-10)

    fit = study["ridge_fits"].iloc[0]
    spread = np.linalg.solve(X.T @ X + 4 * operator.T @ operator, X.T)
    errors = [
        Y[k] - X[k] @ solved(np.delete(X, k, 0), np.delete(Y, k), operator) for k in range(30)
    ]
    assert fit.loo_mse == pytest.approx(np.mean(np.square(errors)))
    assert [fit.df, study["terms"].df.sum()] == pytest.approx([np.trace(X @ spread)] * 2)
    assert fit.error_norm == pytest.approx(np.linalg.norm(expected - TRUTH))
    assert fit.weight_norm == pytest.approx(np.linalg.norm(operator @ expected))
    assert fit.squared_bias == pytest.approx(np.sum((spread @ X @ TRUTH - TRUTH) ** 2))
    assert fit.variance == pytest.approx(np.mean((Y - X @ TRUTH) ** 2) * np.sum(spread**2))


def test_descent_moves_the_original_variables_and_measures_the_truth_in_them(tmp_path):
    operator = OPERATORS["second_difference"]
    study = study_of(tmp_path, "second_difference")
    hessian = 2 * (X.T @ X + 4 * operator.T @ operator)
    assert study["components"].curvature.values == pytest.approx(np.linalg.eigvalsh(hessian)[::-1])
    study["descent"]
    history, weights = ridgelab.load_history(study.results, "fixed_tolerance", 0.3, 0.5)
    assert weights.iloc[-1].values == pytest.approx(solved(X, Y, operator), abs=1e-3)
    assert history.true_distance.values == pytest.approx(np.linalg.norm(weights - TRUTH, axis=1))


@pytest.mark.slow
def test_an_operator_goes_with_an_intercept_scaling_and_every_table(tmp_path):
    study = study_of(tmp_path, "first_difference", intercept=True, standardize=True)
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = solved(z, Y - Y.mean(), OPERATORS["first_difference"]) / X.std(axis=0)
    tables = study.tables()
    assert tables["final_model"].ridge.values[1:] == pytest.approx(expected)
    assert tables["demonstration_weights"].closed_form.values == pytest.approx(expected)
    assert tables["demonstration"].true_distance.iloc[-1] == pytest.approx(
        np.linalg.norm(expected - TRUTH), rel=1e-3
    )
    assert tables["lambda_choices"].sklearn_alpha.isna().all()


def test_an_operator_of_the_wrong_width_is_refused(tmp_path):
    np.savez(tmp_path / "p.npz", X=X, y=Y, L=np.eye(4))
    with pytest.raises(ridgelab.InputError, match="L has 4 columns for 9 features"):
        InProcess(tmp_path, {"data": {"path": str(tmp_path / "p.npz")}})["ridge_fits"]


SHAW = {"data": {"problem": {"name": "shaw", "size": 32, "noise": 0.01}}}


@pytest.mark.slow
@pytest.mark.parametrize(
    "descent", [{"lambda": 0}, {"lambda": 1e-5, "direction": "lbfgs"}], ids=["plain", "lbfgs"]
)
def test_descent_stops_at_the_first_iterate_within_the_noise(tmp_path, descent):
    grid = {"alphas": [0.3], "betas": [0.5], "stop": "discrepancy", "epochs": 10}
    study = InProcess(tmp_path, SHAW, {"descent": grid | descent})
    assert study["descent"].status.tolist() == ["max_epochs", "converged"]
    _, weights = ridgelab.load_history(tmp_path, "fixed_tolerance", 0.3, 0.5)

    data = study.dataset()
    (rows,) = data
    errors = np.sqrt(np.mean((weights.values @ rows.values[:, :-1].T - rows.values[:, -1]) ** 2, 1))
    assert errors[-1] <= data.design.truth.noise < errors[:-1].min()


def test_the_error_falls_and_rises_again_without_a_penalty(tmp_path):
    study = InProcess(tmp_path, SHAW, {"descent": {"direction": "conjugate", "epochs": 2000}})
    errors = study["early_stopping"].error
    assert errors.iloc[0] == pytest.approx(1, abs=1e-4)
    assert errors.min() < 0.25 < errors.iloc[-1]
    assert study.publish("figures/28_early_stopping.png").stat().st_size
