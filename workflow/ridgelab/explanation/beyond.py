"""What holds on the reference problem, as statements to test on a loss that is not quadratic."""

import numpy as np

from ridgelab.descent.costs import with_costs
from ridgelab.explanation.verdicts import Evidence, Finding, NotApplicable, some, verdict
from ridgelab.wording import number


def edge_holds(run: Evidence) -> Finding:
    """For β ≥ 0.7, the curve α = β/(1 + β) is the edge of the slow region.

    Two cases, in the atlas's epochs: the median cell above the curve is at least twice as fast as
    that below it, and the slower quartile above it is faster than the faster one below."""
    cells = with_costs(run.of_armijo("atlas")).query("beta >= 0.7")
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


BEYOND = edge_holds, short_ladder_wins
