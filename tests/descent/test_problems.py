"""Test problems, prescribed spectra and a user's own matrix."""

import mpmath
import numpy as np
import pytest
from scipy import integrate, linalg, optimize

import oracles
from helpers import TINY, InProcess, coefficients_at
from ridgelab import InputError
from ridgelab.design import synthetic
from ridgelab.report.cautions import cautions


def posed(folder, config=None, **problem):
    return InProcess(folder, {"data": {"problem": problem}}, config or {})


def bump(u):
    return (1 + np.cos(np.pi * u / 3)) * (abs(u) < 3)


def test_the_matrices_have_their_published_properties():
    # The right-hand sides of the integral equations, in closed form or by quadrature.
    x, w = synthetic.foxgood(200)
    np.testing.assert_allclose(x @ w, ((1 + w**2) ** 1.5 - w**3) / 3, rtol=1e-4)
    x, w = synthetic.phillips(202)
    s = np.abs((np.arange(202) + 0.5) * 12 / 202 - 6)
    right = (6 - s) * (1 + np.cos(np.pi * s / 3) / 2) + 4.5 / np.pi * np.sin(np.pi * s / 3)
    np.testing.assert_allclose(x @ w / np.sqrt(12 / 202), right, atol=2e-3)
    box = integrate.dblquad(lambda s, t: bump(s - t), 0, 1.2, 2.4, 3.6)[0] / 1.2
    assert synthetic.phillips(10)[0][0, 2] == pytest.approx(box, rel=1e-5)

    def pull(t):
        return (
            0.25
            * (0.0625 + (0.305 - t) ** 2) ** -1.5
            * (np.sin(np.pi * t) + np.sin(2 * np.pi * t) / 2)
        )

    assert np.dot(*synthetic.gravity(100))[30] == pytest.approx(
        integrate.quad(pull, 0, 1)[0], rel=1e-4
    )
    np.testing.assert_array_equal(synthetic.hilbert(7)[0], linalg.hilbert(7))
    x, w = synthetic.shaw(32)
    assert linalg.svdvals(x)[:3] == pytest.approx([2.9933, 1.8568, 1.0341], abs=2e-4)


@pytest.mark.parametrize("seed", range(5))
def test_shaw_is_solved_to_under_a_tenth(tmp_path, seed):
    study = posed(tmp_path, name="shaw", size=64, noise=1e-3, seed=seed)
    truth, found = study["features"].true_weight.to_numpy(), study["final_model"].ridge.to_numpy()
    assert np.linalg.norm(found - truth) < 0.1 * np.linalg.norm(truth)
    about = study["diagnosis"].iloc[0]
    assert (about.n_train, about.n_test, about.intercept, about.standardized) == (
        64,
        0,
        False,
        False,
    )
    clean = np.dot(*synthetic.shaw(64))
    assert study["model_scores"].train_mse[0] * 64 == pytest.approx(1e-6 * clean @ clean, rel=1e-4)
    assert study["lambda_path"].error_norm.notna().all()


def exact_ridge(x, y, lam):
    """Return the weights, the training MSE and the leave-one-out MSE, from 60 digits."""
    with mpmath.workdps(60):
        x, y = oracles.precise(x), oracles.precise(y)
        inverse_gram = mpmath.inverse((x.T @ x + lam * np.eye(x.shape[1])).tolist())
        solver = np.array(inverse_gram.tolist()) @ x.T
        weights = solver @ y
        residuals = y - x @ weights
        left_out = residuals / (1 - (x * solver.T).sum(axis=1))
        return weights.astype(float), float(np.mean(residuals**2)), float(np.mean(left_out**2))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gravity", "shaw", "foxgood", "hilbert"])
def test_an_ill_posed_problem_is_solved_to_rounding_at_every_lambda(tmp_path, name):
    lambdas = [1e-9, 1e-6, 1e-3, 1, 1000]
    size = 48 if name == "gravity" else 24  # enough for a numerically singular matrix
    config = {"ridge": {"lambdas": lambdas}, "descent": {"lambda": 1}}
    study = posed(tmp_path, config, name=name, size=size, noise=0.05)
    (rows,) = study.dataset()
    x, y = rows.values[:, :-1], rows.values[:, -1]
    fits = study["ridge_fits"].set_index("lambda")
    for lam in lambdas:
        weights, train_mse, loo_mse = exact_ridge(x, y, lam)
        # Rounding X itself moves the weights by about ε·‖X‖·‖r‖ / λ, and so by more at small λ.
        tolerance = max(1e-12, 1e-13 / np.sqrt(lam))
        error = coefficients_at(study, lam).to_numpy() - weights
        assert np.linalg.norm(error) < tolerance * np.linalg.norm(weights)
        assert fits.train_mse[lam] == pytest.approx(train_mse, rel=tolerance, abs=0)
        assert fits.loo_mse[lam] == pytest.approx(loo_mse, rel=tolerance, abs=0)

    weights, train_mse, _ = exact_ridge(x, y, 1)
    minimum = size * train_mse + weights @ weights
    assert study["objective"].minimum.item() == pytest.approx(minimum, rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", ["geometric", "uniform", "clusters", "laplacian"])
def test_a_spectrum_has_its_condition_number_for_ridge_and_for_descent(tmp_path, shape):
    study = posed(tmp_path, name="spectrum", size=12, condition="1e6", shape=shape)
    assert study["diagnosis"].cond_gram[0] == pytest.approx(1e6)
    assert study["objective"].eval("lipschitz / convexity")[0] == pytest.approx(1e6)


def test_explicit_eigenvalues_may_repeat(tmp_path):
    study = posed(tmp_path, name="spectrum", values=[2, 50, 2, 7])
    np.testing.assert_allclose(study["spectrum"].eigenvalue, [50, 7, 2, 2])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hilbert", "phillips", "spectrum"])
def test_every_table_of_a_problem_is_made(tmp_path, name):
    caps = {"descent": {"max_epochs": 2000, "start": 0.5}, "solvers": {"max_epochs": 500}}
    tables = InProcess(
        tmp_path, TINY, caps, {"data": {"problem": {"name": name, "size": 9}}}
    ).tables()
    assert len(tables["tuned"]) == 5 and tables["findings"].verdict[1] != "fails"


def test_a_users_matrix_is_taken_as_it_is(tmp_path):
    x, y = oracles.random_problem("tall", 2)
    truth = np.arange(5.0)
    np.savez(tmp_path / "m.npz", X=x + 3, y=y, w_true=truth)
    config = {"data": {"path": str(tmp_path / "m.npz")}, "ridge": {"select": "discrepancy"}}

    def fit(lam):
        return oracles.ridge(x + 3, y, lam, intercept=False)[1]

    noise = 1.5 * np.sqrt(np.mean((y - (x + 3) @ fit(0)) ** 2))
    study = InProcess(tmp_path / "r", config, {"ridge": {"noise": float(noise)}})
    lam = optimize.brentq(lambda at: np.mean((y - (x + 3) @ fit(at)) ** 2) - noise**2, 1e-6, 1e6)
    assert study["diagnosis"].selected_lambda[0] == pytest.approx(lam, rel=1e-4)
    assert study["features"].true_weight.tolist() == truth.tolist()
    row = study["lambda_path"].iloc[70]
    assert row.error_norm == pytest.approx(np.linalg.norm(fit(row["lambda"]) - truth))
    assert "figures/02_weight_error.png" in study.wanted()

    np.savez(tmp_path / "m.npz", X=x, y=y, w_true=truth[:4])
    with pytest.raises(InputError, match="w_true must have a real number for each of X's 5"):
        InProcess(tmp_path / "r", config)["features"]


@pytest.mark.slow
def test_leave_one_out_is_warned_of_where_it_fits_the_noise(tmp_path):
    wild = 0
    for seed in range(12):
        study = posed(tmp_path, {"ridge": {"select": "loo"}}, name="shaw", seed=seed)
        if np.abs(study["model"].ridge - study["features"].true_weight).max() > 2:
            assert "mostly noise" in " ".join(cautions({"lambda_choices": study["lambda_choices"]}))
            wild += 1
    assert wild


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"data": {"problem": {"name": "shaw", "condition": 10}}}, "only if .* is spectrum"),
        ({"data": {"problem": {"size": 10}}}, "needs data.problem.name"),
        ({"data": {"problem": {"name": "shaw"}, "path": "a.csv", "target": "y"}}, "both name"),
        ({"descent": {"start": [1, 2]}}, "2 values for 50 features"),
        ({"descent": {"initial_step": "1e-30/L"}}, "at least descent.min_step"),
        ({"descent": {"search": "mine"}}, "needs its file under plugins"),
        ({"plugins": ["absent.py"]}, "no Python file 'absent.py'"),
    ],
)
def test_what_cannot_be_posed_is_refused(tmp_path, config, cause):
    with pytest.raises(InputError, match=cause):
        InProcess(tmp_path, config)["objective"]
