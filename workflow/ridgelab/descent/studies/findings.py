"""Evaluate every statement on this run's tables, with those that are tested on other problems."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ridgelab.descent.directions import STEEPEST
from ridgelab.descent.studies.statements import QUADRATIC, STATEMENTS
from ridgelab.descent.studies.verdicts import Evidence, Finding, NotApplicable, some, verdict
from ridgelab.descent.tables import PAIR, with_costs
from ridgelab.wording import number
from ridgelab.workflow.tables import of_first


def edge_holds(run: Evidence) -> Finding:
    """For β ≥ 0.7, the curve α = β/(1 + β) is the edge of the slow region.

    Two cases, in the atlas's epochs: the median cell above the curve is at least twice as fast as
    that below it, and the slower quartile above it is faster than the faster one below."""
    return _edge(run.of_armijo("atlas"))


def _edge(atlas: pd.DataFrame) -> Finding:
    cells = with_costs(atlas).query("beta >= 0.7")
    higher = cells.alpha >= cells.beta / (1 + cells.beta)
    above, below = (some(cells[side], "atlas on both sides").epochs for side in (higher, ~higher))
    if not 0 < above.median() < np.inf:
        raise NotApplicable("typical count of epochs above the curve")
    slowest = above.quantile(0.75, "higher")
    fastest = below.quantile(0.25, "lower")
    numbers = (
        f"The median is {number(above.median())} epochs above the curve and "
        f"{number(below.median())} below. The nearer quartiles are {number(slowest)} and "
        f"{number(fastest)}."
    )
    return verdict([2 * above.median() <= below.median(), slowest < fastest]), numbers


def short_ladder_wins(run: Evidence) -> Finding:
    """Tuned Armijo wins with a short ladder, which mixes long steps with stable ones.

    Three cases, on this data: it takes at most half the calls of the grid's best cell, it
    backtracks at most twice an epoch, and its steps lie on both sides of 2/L."""
    tuned = run.tables["tuned"].query("search == 'armijo' and status == 'converged' and epochs > 0")
    best = some(tuned, "tuned Armijo that reaches the tolerance").iloc[0]
    grid = run.costs.calls.min()
    numbers = (
        f"It takes {number(best.calls)} calls against {number(grid)}, with "
        f"{best.backtracks / best.epochs:.1f} backtracks an epoch and steps from "
        f"{number(best.shortest_step_l, 2)}/L to {number(best.longest_step_l, 2)}/L."
    )
    mixed = best.shortest_step_l < 2 < best.longest_step_l
    return verdict([2 * best.calls <= grid, best.backtracks <= 2 * best.epochs, mixed]), numbers


def edge_survives(run: Evidence) -> Finding:
    """Along this direction too, α = β/(1 + β) is the edge of Armijo's slow region, for β ≥ 0.7.

    Two cases, in the atlas's epochs: the median cell above the curve is at least twice as fast as
    that below it, and the slower quartile above it is faster than the faster one below."""
    return _edge(_along_the_direction(run, "atlas"))


def resonance_survives(run: Evidence) -> Finding:
    """Along this direction too, Armijo's search is faster with a step near 1/L.

    Two cases, over the pairs that were slid: with a step within 10% of 1/L, at least three in four
    need fewer epochs than without one, and the median pair is at least 1.2 times as fast."""
    runs = with_costs(_along_the_direction(run, "resonance"))
    near = (runs.detuning - 1).abs() <= 0.1
    on, off = (runs[side].groupby(PAIR).epochs.median() for side in (near, ~near))
    gains = (off / on).replace([np.inf, 0], np.nan).dropna()
    some(gains.to_frame(), "pair with converged runs both on and off resonance")
    numbers = (
        f"{(gains > 1).sum()} of {len(gains)} pairs are faster, and the median is "
        f"{number(gains.median(), 2)} times as fast."
    )
    return verdict([(gains > 1).mean() >= 0.75, gains.median() >= 1.2]), numbers


def _along_the_direction(run: Evidence, name: str) -> pd.DataFrame:
    if (search := run.tables["descent"].search.iloc[0]) != "armijo":
        raise NotApplicable(f"grid of plain Armijo, since descent.search is {search}")
    return run.tables[name]


BEYOND = {18: edge_holds, 19: short_ladder_wins}
DIRECTED = {20: edge_survives, 21: resonance_survives}


COLUMNS = ["id", "statement", "criterion", "verdict", "evidence"]


def table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Make the table `findings`: each statement, its verdict, and the numbers behind that."""
    evidence = Evidence(of_first(tables))
    judges = dict(enumerate(STATEMENTS, 1))
    if not evidence.is_quadratic:
        judges |= BEYOND
    if evidence.direction != STEEPEST:
        judges |= DIRECTED
    rows = []
    for place, judge in judges.items():
        paragraphs = str(judge.__doc__).split("\n\n")
        statement, criterion = (" ".join(paragraph.split()) for paragraph in paragraphs)
        verdict, numbers = _judged(judge, evidence)
        rows.append((place, statement, criterion, verdict, numbers))
    return pd.DataFrame(rows, columns=COLUMNS)


def _judged(judge: Callable[[Evidence], Finding], evidence: Evidence) -> Finding:
    try:
        if judge in QUADRATIC and not evidence.is_quadratic:
            raise NotApplicable("quadratic objective, which the statement needs")
        return judge(evidence)
    except NotApplicable as lack:
        return "not_applicable", f"This run has no {lack}."
