"""The default config gives the study's values."""

import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import SHARED, TINY, InProcess, needs_shared

OPTIMA = {
    "error_norm": (0.82985, 0.8276),
    "signal_error_norm": (0.39259, 0.3919),
    "null_error_norm": (3.86322, 3.8474),
    "crossing": (1.94102, None),
    "test_mse": (1.20131, 1.2027),
    "loo": (0.36301, None),
    "gcv": (0.37318, None),
}


def test_the_lambda_table(reference):
    choices = reference["lambda_choices"].set_index("criterion")
    for criterion, (continuous, on_grid) in OPTIMA.items():
        assert choices.loc[criterion, "lambda"] == pytest.approx(continuous, abs=6e-6)
        assert on_grid is None or round(choices.grid_lambda[criterion], 4) == on_grid
    assert choices.value[["test_mse", "loo", "gcv"]].round(5).tolist() == [1.17159, 1.11192, 1.1084]
    assert round(choices.value["error_norm"], 2) == 3.44 and not choices.at_edge.any()
    assert round(reference["diagnosis"].cond_gram[0], 3) == 14436.204
    assert round(reference["objective"].minimum[0], 6) == 393.498109


def test_descent_on_the_reference_problem(reference):
    cells = reference["descent"].set_index(["mode", "alpha", "beta"])
    loops = (cells.epochs + cells.backtracks)["fixed_tolerance"].nsmallest(2)
    assert loops.to_dict() == {(0.7, 0.8): 122_352, (0.4, 0.6): 153_990}
    assert cells.grad_norm["fixed_epochs", 0.6, 0.9] == pytest.approx(6.204854e-35, rel=1e-6, abs=0)
    assert cells.status.groupby("mode").unique().map(list).tolist() == [
        ["max_epochs"],
        ["converged"],
    ]


@pytest.mark.skipif(np.finfo(np.longdouble).precision < 18, reason="no extended precision here")
@pytest.mark.parametrize(
    ("mode", "limits"), [("fixed_epochs", (10_000, 0)), ("fixed_tolerance", (1_000_000, 1e-3))]
)
def test_all_162_cells_equal_extended_precision(reference, mode, limits):
    ours = reference["descent"].query("mode == @mode")
    pairs = ours[["alpha", "beta"]].to_numpy()
    expected = oracles.armijo_grid(*oracles.reference_data(), 1.2, pairs, *limits)
    assert len(ours) == 81
    np.testing.assert_array_equal(ours[["epochs", "backtracks"]], expected[:, :2])
    np.testing.assert_allclose(ours.grad_norm, expected[:, 2], rtol=1e-6)


@needs_shared
def test_all_162_cells_equal_the_published_grid(reference):
    expected = pd.read_csv(SHARED / "exact_grid.csv")
    ours = reference["descent"]
    counts = ["mode", "alpha", "beta", "epochs", "backtracks"]
    pd.testing.assert_frame_equal(ours[counts], expected[counts])
    np.testing.assert_allclose(ours.grad_norm, expected.grad_norm, rtol=1e-6)


def test_a_cell_replays_to_the_plain_loop(reference):
    assert len(reference["descent"]) == 162
    history, weights = ridgelab.load_history(reference.results, "fixed_epochs", 0.5, 0.5)
    x, y = oracles.reference_data()
    rungs, iterates, _ = oracles.armijo(x, y, 1.2, 0.5, 0.5, 200)
    assert len(history) == len(weights) == 10_001
    np.testing.assert_array_equal(history.step[:200], 0.5 ** np.array(rungs))
    np.testing.assert_allclose(weights[:201], iterates, atol=1e-10)
    assert history.objective[200] == pytest.approx(oracles.objective(x, y, 1.2, iterates[200]))


@pytest.mark.slow
def test_float64_underflows_where_exact_converges(reference):
    status = reference["roundoff"].groupby("arithmetic").status.agg(set)
    assert status.to_dict() == {"exact": {"converged"}, "float64": {"converged", "step_underflow"}}


def test_flow_time_predicts_the_epochs(reference):
    cells = reference["dynamics"].set_index(["alpha", "beta"])
    problem = reference["objective"]
    assert round((problem.flow_time * problem.lipschitz)[0]) == 78_679
    np.testing.assert_allclose(cells.predicted_epochs, cells.epochs, rtol=0.1)
    lucky = cells.loc[0.4, 0.6]
    slow = cells.loc[0.3, 0.6]
    assert (lucky.lowest_rung, lucky.highest_rung, round(lucky.detuning, 3)) == (8, 21, 1.019)
    assert (round(lucky.mean_step_l), round(slow.mean_step_l, 1)) == (10, 2.1)
    assert slow.locked and not lucky.locked


@pytest.mark.slow
def test_the_verdicts_agree_with_the_study_and_change_with_the_data(reference, tmp_path):
    verdicts = reference["findings"].groupby("verdict").id.agg(list).to_dict()
    assert verdicts == {
        "holds": [1, 2, 3, 7, 8, 14, 15],
        "partly": [4, 5, 6, 9, 10, 11, 13, 16],
        "fails": [12, 17],
    }

    easy = {
        "data": {"synthetic": {"feature_noise": 1.0}},
        "descent": {"alphas": [0.3, 0.6], "betas": [0.2, 0.5]},
        "tuning": {"trials": 0},
    }
    other = InProcess(tmp_path, easy, {"ridge": TINY["ridge"]})["findings"].set_index("id").verdict
    assert other[[5, 8, 10, 11]].tolist() == ["fails", *["not_applicable"] * 3]
