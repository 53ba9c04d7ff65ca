"""What a run says of itself is checked against its tables, on several different runs."""

import re

import numpy as np
import pandas as pd
import pytest

import oracles
from helpers import TINY, InProcess, merged, slow_but, table_study
from ridgelab.report.answers import answers, conditioning
from ridgelab.report.summary import summarise
from ridgelab.wording import label, number

GRID = {"descent": {"alphas": [0.2, 0.5, 0.8], "betas": [0.3, 0.6, 0.9]}}
RUNS = {
    "a seed": {"data": {"synthetic": {"seed": 5}}},
    "another search": {"data": {"synthetic": {"seed": 6}}, "descent": {"search": "adaptive"}},
    "no replicates": {"replicates": {"seeds": 0}, "tuning": {"seeds": 0}},
    "too much penalty": {"ridge": {"select": 500}},
}


@pytest.fixture(scope="module", params=slow_but(["a seed"], RUNS))
def run(request, tmp_path_factory):
    tables = InProcess(
        tmp_path_factory.mktemp("run"), merged(TINY, GRID, RUNS[request.param])
    ).tables()
    return tables, " ".join(" ".join(said) for said in answers(tables).values())


def test_a_cell_is_called_unbeaten_or_the_winner_only_within_the_grid(run):
    tables, text = run
    grid = tables["descent"].query("mode == 'fixed_tolerance' and status == 'converged'")
    grid = grid.assign(loops=grid.epochs + grid.backtracks).set_index(["alpha", "beta"])
    cell = r"\(([\d.]+), ([\d.]+)\) takes ([\d,]+) (?:total )?(epochs|loops)(.*?\.) "
    rival = r"(No cell of the grid beats|The grid's winner[^)]*\), takes [\d,]+)"
    claims = re.findall(cell + rival, text)
    assert len(claims) == 2
    for alpha, beta, count, goal, _, ending in claims:
        own, least = grid[goal][float(alpha), float(beta)], grid[goal].min()
        assert count == f"{own:,}"
        assert own == least if ending.startswith("No") else ending.endswith(f" {least:,}")
    for needed in re.findall(r"the grid's best cell needs ([\d,]*\d)", text):
        assert needed == f"{grid.calls.min():,}"


def test_the_recommended_search_is_the_cheapest_of_those_tuned(run):
    tables, text = run
    tuned = tables["tuned"].set_index("search")
    costs = tuned.holdout_median_calls if "never saw" in text else tuned.calls
    assert any(f"Use {label(name)} with" in text for name in costs.index[costs == costs.min()])


def test_least_squares_is_said_to_win_exactly_where_it_does(run):
    tables, text = run
    ridge, plain = tables["model_scores"].test_mse
    assert ("least squares wins on this split" in text) == (plain < 0.9999 * ridge)
    ridge, plain = (row for _, row in tables["scores"].head(2).iterrows())
    (said,) = re.findall(rf"Least squares scores {number(plain.rmse)}(, [^.]*)\.", text)
    matters = max(plain.rmse, ridge.rmse) > 1.01 * min(plain.rmse, ridge.rmse)
    assert ("better" in said) == (matters and plain.rmse < ridge.rmse)
    assert ("beyond noise" in said) == (matters and plain.excess_lower * plain.excess_upper > 0)


@pytest.mark.slow
def test_the_terminal_ends_in_twelve_lines_and_counts_the_warnings_that_it_leaves(tmp_path):
    x, y = oracles.random_problem("deficient", 0)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y + 99 * np.eye(20)[3], order=range(20))
    frame = frame.assign(
        kind=["Ab", "ab", "c", "Total"] * 5, age=[-999, 30, 31, 32, 33, 34, 35, 36, 37, None] * 2
    )
    study = table_study(tmp_path, frame, config=merged(TINY, {"descent": {"max_epochs": 5}}))
    study.tables()
    design = study.results / "none"
    every = summarise(study.results, study.wanted(), design).count("Warning: ")
    study.publish("model.html")
    (study.results / "report.html").touch()
    lines = summarise(study.results, study.wanted(), design).strip().splitlines()
    shown = sum(line.startswith("Warning: ") for line in lines)
    assert len(lines) == 12 and lines[-2].startswith(f"{every - shown} more warnings")
    assert lines[-1].endswith("report.html")


def test_a_grade_stands_beside_the_condition_number_that_earned_it(tmp_path):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 20_000))
    frame = pd.DataFrame({"x": x, "kind": ["rare"] * 5 + ["a", "a", "b"] * 6665, "y": y})
    tables = table_study(tmp_path, frame, config=TINY).tables_of("ridge")
    design = np.column_stack([x / x.std(), frame.kind == "b", frame.kind == "rare"])
    fitted, scaled = (np.linalg.cond(of(design.T)) for of in (np.cov, np.corrcoef))
    assert next(conditioning(tables)) == (
        f"Well-conditioned: cond(XᵀX) is {number(scaled)} with every feature standardised, "
        f"and {number(fitted)} as fitted, with dummies unscaled."
    )


@pytest.mark.parametrize("cause", ["unpenalised columns", "curvature"])
def test_dummies_are_not_blamed_in_a_table_that_has_none(tmp_path, cause):
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 2000))
    if cause == "curvature":
        columns, config = {"b": b, "y": 1 * (60 * a + noise > 0)}, {"data": {"family": "binomial"}}
    else:
        columns, config = {"b": a + b / 100, "y": a + noise}, {"ridge": {"unpenalized": ["a", "b"]}}
    frame = pd.DataFrame({"a": a, "c": c} | columns)
    tables = table_study(tmp_path, frame, config=merged(TINY, config)).tables_of("ridge")
    fitted = tables["diagnosis"].cond_gram[0]
    assert next(conditioning(tables)).endswith(f"standardised, and {number(fitted)} as fitted.")


@pytest.mark.slow
def test_no_search_along_another_direction_is_called_plain(tmp_path):
    tables = InProcess(tmp_path, merged(TINY, {"descent": {"direction": "lbfgs"}})).tables()
    tables["tuned"] = tables["tuned"].assign(recommended=tables["tuned"].search == "wolfe")
    text = " ".join(answers(tables)["Which line search?"])
    assert "Plain Armijo" not in text and "L-BFGS with Armijo takes" in text
