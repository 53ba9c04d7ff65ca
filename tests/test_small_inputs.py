"""Small inputs that break other tools, each read from a file as a user's would be."""

import numpy as np
import pandas as pd
import pytest

from helpers import coefficients_at, table_study
from ridgelab import InputError
from ridgelab.report.cautions import cautions

X = np.arange(1.0, 7)
Y = np.array([1.0, 3, 2, 5, 4, 6])
WIDE = np.array([[1, 0, 0, 2], [0, 1, 0, 1], [0, 0, 1, 0]])
CONFIG = {"ridge": {"lambdas": [0, 1e-16, 1, 10]}}


@pytest.fixture
def study(tmp_path):
    def plan(columns, y=Y, descent=None, **data):
        frame = pd.DataFrame(np.column_stack(columns)).add_prefix("x").assign(y=y)
        config = CONFIG | {"descent": {"alphas": [0.5], "betas": [0.5]} | (descent or {})}
        return table_study(tmp_path, frame, config=config, **{"standardize": False} | data)

    return plan


@pytest.mark.parametrize(
    ("columns", "y", "lam", "expected"),
    [
        ([X, np.full(6, 0.1)], Y, 1, [21 / 37, 31 / 37, 0]),
        ([X, X], Y, 1, [3.5 - 7 * 31 / 72, 31 / 72, 31 / 72]),
        ([X / 10, 1000 + X / 10], Y, 0, [3.5 - 1000.7 * 31 / 7, 31 / 7, 31 / 7]),
        (WIDE.T, [1, 2, 6], 0, [14 / 3, -1 / 3, -1, 4 / 3, -5 / 3]),
        ([1.7e9 + X], Y, 0, [3.5 - (1.7e9 + 3.5) * 31 / 35, 31 / 35]),
        ([X], Y + 1000, 10, [1003.5 - 3.5 * 31 / 55, 31 / 55]),
    ],
    ids=["constant", "twice", "offset twin", "wide", "timestamp", "large mean"],
)
def test_coefficients(study, columns, y, lam, expected):
    np.testing.assert_allclose(coefficients_at(study(columns, y), lam), expected, rtol=1e-10)


def test_a_constant_column_gets_zero_when_standardising(study):
    assert coefficients_at(study([X, np.full(6, 0.1)], standardize=True), 1)["x1"] == 0


def test_leave_one_out_on_wide_data(study):
    planned = study(WIDE.T, [1, 2, 6])
    np.testing.assert_allclose(planned["ridge_fits"].loo_mse, [77 / 12, 77 / 12, 7.71, 9.806710775])
    assert planned["lambda_choices"].query("selected").value.item() == pytest.approx(
        77 / 12, rel=1e-4
    )


def test_leave_one_out_and_gcv(study):
    assert study([X])["ridge_fits"].loo_mse[2] == pytest.approx(1.179643318, rel=1e-9)
    outlying = study([[1, 2, 3, 4, 5, 20]])["ridge_fits"].loc[2]
    assert (outlying.loo_mse, outlying.gcv) == pytest.approx((16.54251115, 2.744442374), rel=1e-9)


def test_the_search_follows_the_spectrum(study):
    choice = study([1000 * X], [2, 1, 4, 1, 5, 4])["lambda_choices"].query("selected").iloc[0]
    assert 1e6 <= choice["lambda"] < 1e8 and not choice.at_edge


def test_an_infinite_optimum_is_flagged(study):
    planned = study([X], [1, -1, 0, 0, -1, 1])
    choices = planned["lambda_choices"]
    assert choices.query("selected").at_edge.item()
    assert "no feature helps" in cautions({"lambda_choices": choices})[0]
    assert set(planned["descent"]["lambda"]) == set(choices.query("selected")["lambda"])


@pytest.mark.parametrize(
    ("arithmetic", "status"), [("exact", "converged"), ("float64", "step_underflow")]
)
def test_a_huge_residual_defeats_float64_alone(study, arithmetic, status):
    descent = {"lambda": 1, "tolerance": 1e-10, "arithmetic": arithmetic}
    planned = study([[1, 0, 0], [0, 3, 0]], [1, 1, 1e6], descent, intercept=False)
    cell = planned["descent"].iloc[1]
    assert cell.status == status and cell.epochs < 1000
    reached = np.allclose(planned["demonstration_weights"].descent, [0.5, 0.3], rtol=0, atol=1e-9)
    assert reached == (arithmetic == "exact")


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_values_whose_squares_leave_float64_are_refused(study, size):
    with pytest.raises(InputError, match=r"(?i)column 'x0'.*1e[+-]50"):
        study([[size, 0], [0, 1]], [1, 1], intercept=False)["coefficients"]


def test_converging_far_from_the_solution_is_a_warning(study):
    descent = {"lambda": 0, "tolerance": 1e-6}
    table = study([[1, 0], [0, 1e-4]], [1, 1e-4], descent, intercept=False)["descent"]
    assert table.status[1] == "converged" and table.distance[1] == pytest.approx(1, abs=1e-3)
    assert "far from the closed form" in cautions({"descent": table})[0]
