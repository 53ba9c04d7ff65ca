import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import TINY, InProcess, table_study
from ridgelab.descent.studies import replicates as recommendation
from ridgelab.numerics import folds
from ridgelab.numerics.rows import TEST, Rows
from ridgelab.report.cautions import cautions

GRID = {"descent": {"alphas": [0.4, 0.7], "betas": [0.6, 0.8]}}


def single_run(x, y, cell, **options):
    plain = {"lam": 1.2, "tolerance": 1e-3, "intercept": False, "standardize": False}
    run = ridgelab.descend(x, y, alpha=cell.alpha, beta=cell.beta, **plain | options)
    return run.status, run.epochs, run.backtracks


def test_atlas_cells_equal_single_runs(tmp_path):
    atlas = InProcess(tmp_path, {"atlas": {"points": 19}})["atlas"]
    assert (
        atlas.alpha.unique().tolist()
        == atlas.beta.unique().tolist()
        == [k / 20 for k in range(1, 20)]
    )
    for cell in atlas.sample(8, random_state=0).itertuples():
        assert (cell.status, cell.epochs, cell.backtracks) == single_run(
            *oracles.reference_data(), cell
        )


def test_replicate_cells_equal_single_runs_on_that_seed(tmp_path):
    replicates = InProcess(tmp_path, GRID, {"replicates": {"seeds": 27}})["replicates"]
    assert len(replicates) == 27 * 4
    for cell in replicates.iloc[[0, 41, 70, 107]].itertuples():
        assert (cell.status, cell.epochs, cell.backtracks) == single_run(
            *oracles.reference_data(cell.seed), cell
        )


def test_a_tables_replicate_is_a_bootstrap_of_its_rows(tmp_path, sales):
    config = {
        "descent": GRID["descent"] | {"lambda": 1.2, "tolerance": 1e-3},
        "replicates": {"seeds": 2},
    }
    study = table_study(tmp_path, sales, config=config, drop=["region", "promo"])
    for cell in study["replicates"].itertuples():
        drawn = sales.iloc[np.random.RandomState(cell.seed).choice(40, 40)]
        expected = single_run(
            drawn[["price", "ads"]], drawn.y, cell, intercept=True, standardize=True
        )
        assert (cell.status, cell.epochs, cell.backtracks) == expected


def test_thinning_keeps_the_total_weight_and_resampling_keeps_the_test_rows():
    rows = Rows(np.arange(20_000.0)[:, None], np.ones(20_000), np.arange(20_000) % 4 - 1)
    pool = folds.thin([rows], 10)
    assert len(pool) == pytest.approx(2000, rel=0.1) and pool.weights.sum() == 10 * len(pool)
    drawn = folds.bootstrap(pool, 3)
    assert drawn.weights.sum() == pool.weights.sum()
    np.testing.assert_array_equal(
        drawn.values[drawn.parts == TEST], pool.values[pool.parts == TEST]
    )


def test_another_beta_becomes_fast_when_it_resonates(tmp_path):
    config = {"descent": {"betas": [0.5]}, "resonance": {"alphas": [0.4], "phases": 24}}
    slide = InProcess(tmp_path, config)["resonance"]
    near = (slide.detuning - 1).abs() < 0.1
    assert slide.epochs[near].median() < slide.epochs[~near].median()
    # With s = 1 this cell takes 29,818 epochs, and the article's lucky pair takes 7,755.
    assert near[slide.epochs.idxmin()] and slide.epochs.min() < 7755
    cell = slide.iloc[5]
    expected = single_run(*oracles.reference_data(), cell, initial_step=cell.initial_step)
    assert (cell.status, cell.epochs, cell.backtracks) == expected


def test_capped_cells_are_shown_as_capped_with_the_key_to_raise(tmp_path):
    atlas = InProcess(tmp_path, TINY, {"atlas": {"max_epochs": 5}})["atlas"]
    assert set(atlas.status) == {"max_epochs"}
    assert cautions({"atlas": atlas}) == [
        "16 of 16 atlas cells were capped at 5 epochs. Raise atlas.max_epochs to let them finish."
    ]


def test_the_recommendation_is_not_taken_in_by_luck():
    def runs(epochs, **columns):
        fixed = {"beta": 0.5, "status": "converged", "backtracks": 0, "calls": 0}
        fixed |= {"search": "armijo"}
        return pd.DataFrame({"alpha": [0.2, 0.4, 0.6], "epochs": epochs, **fixed, **columns})

    # 0.2 wins this run alone, 0.4 wins the replicates but has slow neighbours, 0.6 is steady.
    descent = runs([1, 50, 60], mode="fixed_tolerance")
    replicates = pd.concat([runs([900, 10, 70], seed=seed) for seed in range(3)])
    atlas = pd.concat([runs([30, 800, 65]).assign(beta=beta) for beta in (0.49, 0.51)])
    tables = recommendation.tables(descent, replicates, atlas)
    picks = tables["recommendation"].query("goal == 'epochs'").set_index("kind").alpha
    assert picks.to_dict() == {"recommended": 0.6, "single_run_winner": 0.2}
    assert tables["cell_summary"].query("goal == 'epochs'").win_share.tolist() == [0, 1, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("descent", "unjudged"),
    [({"min_step": 1}, [3, 6, 15]), ({"tolerance": 1e30}, [9, 10]), ({"max_epochs": 1}, [11])],
)
def test_ties_and_runs_that_never_moved_prove_nothing(tmp_path, descent, unjudged):
    grid = {"descent": {"alphas": [0.4, 0.8], "betas": [0.6, 0.7, 0.9], **descent}}
    study = InProcess(tmp_path, TINY, grid)
    assert set(study["findings"].set_index("id").verdict[unjudged]) == {"not_applicable"}
    assert study["recommendation"].query("kind == 'single_run_winner'").empty
