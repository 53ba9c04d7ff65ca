"""The values that the article publishes, each beside what this run measures."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ridgelab.descent.studies.verdicts import Evidence, NotApplicable, cell, some
from ridgelab.errors import listed
from ridgelab.wording import joined, number, pair
from ridgelab.workflow.tables import Tables, of_first

Measured = tuple[float, str]
"""Our value, and what a reader should know beside it."""

OF_DATA = ("data.", "ridge.effects", "ridge.operator", "ridge.unpenalized")
OF_LAMBDA = (*OF_DATA, "ridge.grid")
OF_DESCENT = (*OF_DATA, "descent.", "roundoff.")
"""How the config's keys begin on which each kind of value depends."""

HARMLESS = ("data.folds", "descent.epochs", "descent.arithmetic")
"""These change no published value. The arithmetic float64 is the article's own."""

TENTHS = [tenths / 10 for tenths in range(1, 10)]


class Published(NamedTuple):
    """A value of the article's. Ours agrees if it is within `precision` of it."""

    quantity: str
    value: float
    precision: float
    figure: int
    depends_on: tuple[str, ...]
    measure: Callable[[Evidence], Measured]


def _condition(run: Evidence) -> Measured:
    return run.tables["diagnosis"].cond_gram.iloc[0], ""


def _crossing(run: Evidence) -> Measured:
    return run.choice("crossing")["lambda"], ""


def _best_lambda(criterion: str, run: Evidence) -> Measured:
    choice = run.choice(criterion)
    if np.isnan(choice.grid_lambda):
        return choice["lambda"], ""
    between = number(choice["lambda"], 5)
    return choice.grid_lambda, f"This is the best λ on the grid. Off it, the optimum is {between}."


def _epochs(alpha: float, beta: float, run: Evidence) -> Measured:
    said = "The article gives a round number. It names a tolerance of 0.01, and this is at 0.001."
    return cell(run.costs, alpha, beta).epochs, said


def _extra_backtracks(run: Evidence) -> Measured:
    low, high = (cell(run.costs, 0.8, beta) for beta in (0.6, 0.7))
    if not (0 < low.epochs < np.inf and 0 < high.epochs < np.inf):
        raise NotApplicable("epochs to the tolerance for both cells")
    return high.backtracks / high.epochs - low.backtracks / low.epochs, "The article says about 8."


def _of_its_grid(cells: pd.DataFrame) -> pd.DataFrame:
    return cells[cells.alpha.isin(TENTHS) & cells.beta.isin(TENTHS)]


def _rank_of_lucky_pair(run: Evidence) -> Measured:
    own = cell(run.costs, 0.4, 0.6).total_loops
    loops = _of_its_grid(run.costs).total_loops
    if own == loops.min():
        return 1, ""
    said = (
        f"{pair(*loops.idxmin())} needs {number(loops.min())} loops, and (0.4, 0.6) {number(own)}. "
        "We do not reproduce the article's order, in exact arithmetic or in float64. Its own "
        "rounding may be the cause, since float64 changes a few cells' counts greatly."
    )
    return (loops < own).sum() + 1, said


def _blank_cells(run: Evidence) -> Measured:
    rounded = run.of_armijo("roundoff").query("alpha == 0.9 and arithmetic == 'float64'")
    failed = some(_of_its_grid(rounded), "round-off row at α = 0.9").query(
        "status == 'step_underflow'"
    )
    betas = f"β = {joined([number(beta) for beta in failed.beta])}" if len(failed) else "no β"
    said = (
        f"The article's are at β = 0.1 and 0.2, and ours at {betas}. Rounding decides which steps "
        "underflow, so the cells differ from one library of linear algebra to another."
    )
    return len(failed), said


def _lambda(quantity: str, value: float, precision: float, figure: int, by: str) -> Published:
    return Published(quantity, value, precision, figure, OF_LAMBDA, partial(_best_lambda, by))


def _descent(
    quantity: str,
    value: float,
    precision: float,
    figure: int,
    measure: Callable[[Evidence], Measured],
) -> Published:
    return Published(quantity, value, precision, figure, OF_DESCENT, measure)


PUBLISHED = [
    _lambda("λ of least ‖w − w_true‖", 0.8276, 1e-4, 2, by="error_norm"),
    _lambda("λ of least error in the signal weights", 0.39, 0.01, 3, by="signal_error_norm"),
    _lambda("λ of least error in the null weights", 3.84, 0.01, 3, by="null_error_norm"),
    Published("λ at which those two errors cross", 1.9410, 1e-4, 3, OF_DATA, _crossing),
    Published("cond(XᵀX)", 14436.20, 0.01, 4, OF_DATA, _condition),
    _lambda("λ of least test MSE", 1.2027, 1e-4, 5, by="test_mse"),
    _descent("Epochs of (0.8, 0.6)", 16_000, 1000, 13, partial(_epochs, 0.8, 0.6)),
    _descent("Epochs of (0.8, 0.7)", 16_000, 1000, 13, partial(_epochs, 0.8, 0.7)),
    _descent("Backtracks an epoch by which those two differ", 8, 1, 14, _extra_backtracks),
    _descent("Rank of (0.4, 0.6) in total loops", 1, 0, 14, _rank_of_lucky_pair),
    _descent("Cells at α = 0.9 that fail in float64", 2, 0, 15, _blank_cells),
]
"""In the order of the figures that show them. A precision is one unit of the last digit."""

KINDS = {
    "quantity": "str",
    "published": "float64",
    "measured": "float64",
    "agrees": "boolean",
    "explanation": "str",
    "figure": "int64",
}


def table(tables: Tables, changed: list[str]) -> pd.DataFrame:
    """Make the table `reproduction`. `changed` names the keys that differ from their defaults."""
    run = Evidence(of_first(tables))
    rows = []
    for each in PUBLISHED:
        try:
            measured, explanation = each.measure(run)
        except NotApplicable as lack:
            measured, explanation = np.nan, f"This run has no {lack}."
        agrees = None if np.isnan(measured) else abs(measured - each.value) <= each.precision
        others = [key for key in changed if key.startswith(each.depends_on) and key not in HARMLESS]
        if others:
            agrees = None
            explanation = f"It does not apply, since the config sets {listed(others, 3)}."
        rows.append((each.quantity, each.value, measured, agrees, explanation, each.figure))
    return pd.DataFrame(rows, columns=list(KINDS)).astype(KINDS)
