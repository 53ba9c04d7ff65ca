"""What tuning finds, and what a run says of it."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import oracles
from helpers import TINY, InProcess, table_study
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Run, Status
from ridgelab.descent.tuning import tune
from ridgelab.report.advice import of_grid, of_tuning
from ridgelab.report.cautions import cautions


def in_float64(seed, row):
    x, y = oracles.reference_data(seed)
    step = row.initial_step_l / (2 * (np.linalg.norm(x, 2) ** 2 + 1.2))
    f = partial(oracles.objective, x, y, 1.2)
    df = partial(oracles.gradient, x, y, 1.2)
    settings = row.alpha, row.beta, step, 1e-3, 12_000
    return oracles.line_search("armijo", f, df, np.zeros(50), *settings)[1]


@pytest.mark.slow
def test_tuned_armijo_is_150_times_cheaper_than_the_grid_on_unseen_seeds(reference):
    tuned = reference["tuned"].set_index("search")
    assert list(tuned.index) == ["armijo", "warm", "adaptive", "nonmonotone", "wolfe"]
    assert set(tuned.status) == {"converged"} and tuned.recommended.sum() == 1
    row = tuned.loc["armijo"]
    assert in_float64(2025, row) == ("converged", row.epochs, row.backtracks, row.calls)
    ends = [in_float64(seed, row) for seed in range(1000, 1030)]
    loops = [epochs + backtracks for _, epochs, backtracks, _ in ends]
    assert {end[0] for end in ends} == {"converged"}
    assert np.median(loops) <= 122_352 / 150 and max(loops) <= 12_000
    held_out = [in_float64(seed, row)[3] for seed in range(1, 50, 2)]
    assert row.holdout_median_calls == pytest.approx(np.median(held_out), rel=0.02)


@pytest.mark.slow
def test_the_advice_is_true_of_the_tables(reference):
    tables = {name: reference[name] for name in ("tuned", "objective", "descent", "solvers")}
    best = tables["tuned"].loc[tables["tuned"].holdout_median_calls.idxmin()]
    said = " ".join(of_tuning(tables))
    assert f"alpha={best.alpha}, beta={best.beta}, initial_step={best.initial_step_l:g}/L" in said
    assert "gains a lot" in said and "125,028 calls" in said and "10 lie at or above 0.19·L" in said
    assert "in 31 calls, where the grid's best cell needs 125,028" in " ".join(of_grid(tables))

    x, y = oracles.reference_data()
    hessian = 2 * (x.T @ x + 1.2 * np.eye(50))
    vector = x.T @ y
    estimates = []
    for _ in range(best.lipschitz_calls):
        vector = hessian @ (vector / np.linalg.norm(vector))
        estimates.append(np.linalg.norm(vector) / np.linalg.norm(hessian, 2))
    assert estimates[-2] < 0.99 <= estimates[-1]


def test_a_plateau_is_preferred_to_a_spike_and_to_the_brink_of_a_cliff():
    def run(problem, setting, cap):
        place = np.log(setting.reach)
        calls = 100 if abs(place - 1) < 0.02 else 10**6 if place > 4 else 3000 - 500 * place
        return Run(Status.CONVERGED, 1, int(calls), 0.0, 0.0)

    problem = Quadratic.of(np.array([1.0, 100]), np.ones(2))
    best = tune(run, [problem], [1e-3], 2000, 10**12).best
    assert 3.8 < np.log(best.reach) <= 3.95


@pytest.mark.slow
def test_where_tuning_gains_little_the_run_says_so(tmp_path, sales):
    config = {
        "descent": {"initial_step": "2/L"},
        "replicates": {"seeds": 6},
        "tuning": {"seeds": 6},
    }
    study = table_study(tmp_path, sales, config=config)
    tables = {name: study[name] for name in ("tuned", "objective", "descent", "replicates")}
    held_out = tables["replicates"].query("seed % 2 == 1 and status == 'converged'")
    grid = held_out.groupby(["alpha", "beta"]).calls.median().min()
    said = " ".join(of_tuning(tables))
    assert f"takes {grid:g} calls" in said and "no cluster" in said
    assert "gains little" in said or "gains nothing" in said


def test_tuning_without_replicates_says_that_nothing_confirms_it(tmp_path):
    study = InProcess(tmp_path, TINY, {"tuning": {"seeds": 0}})
    assert study["tuned"].holdout_median_calls.isna().all()
    assert "No replicate confirms" in " ".join(
        of_tuning({n: study[n] for n in ("tuned", "objective")})
    )
    assert InProcess(tmp_path, TINY, {"tuning": {"trials": 0}})["tuned"].empty


def test_a_step_over_l_follows_each_replicates_own_l(tmp_path):
    descent = {"alphas": [0.8], "betas": [0.1], "initial_step": "1e1 / L"}
    study = InProcess(tmp_path, {"descent": descent, "replicates": {"seeds": 2}})
    cell = study["descent"].iloc[1]
    assert cell.epochs + cell.backtracks == 34_550
    alone = InProcess(tmp_path, {"descent": descent, "data": {"synthetic": {"seed": 1}}})
    assert study["replicates"].calls[1] == alone["descent"].calls[1]


def test_only_chaotic_cells_have_a_spread(reference):
    spread = reference["spread"].set_index(["alpha", "beta"])
    assert spread.epochs_low[0.6, 0.9] < 1700 and spread.epochs_high[0.6, 0.9] > 1900
    assert spread.epochs_low[0.1, 0.1] == spread.epochs_high[0.1, 0.1]


@pytest.mark.slow
@pytest.mark.parametrize("search", ["armijo", "wolfe"])
def test_hopeless_maps_are_skipped_and_the_advice_works(tmp_path, search):
    year = np.random.default_rng(0).integers(1950, 2020, 60).astype(float)
    frame = pd.DataFrame({f"p{k}": year**k for k in (1, 2, 3, 4)}).assign(y=np.sin(year / 9))
    config = TINY | {"descent": {"lambda": 0, "search": search, "alphas": [0.6], "betas": [0.7]}}
    study = table_study(tmp_path, frame, config=config)
    tables = {name: study[name] for name in ("outlook", "atlas", "replicates", "descent")}
    assert tables["atlas"].empty and tables["replicates"].empty and study["resonance"].empty
    lam = tables["outlook"].enough_lambda.max()
    said = " ".join(cautions(tables))
    assert f"descent.lambda: {lam:g}," in said and "Raise" not in said
    for name in ("20_atlas", "23_replicate_maps", "13_epochs_map"):
        assert study.publish(f"figures/{name}.png").stat().st_size

    helped = table_study(
        tmp_path, frame, config=config | {"descent": config["descent"] | {"lambda": lam}}
    )
    assert set(helped["atlas"].status) == {"converged"}
    forced = table_study(tmp_path, frame, config=config | {"atlas": {"points": 2, "max_epochs": 9}})
    assert len(forced["atlas"]) == 4
