"""What a statement is judged on, and how a share of cases becomes a verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ridgelab.descent.directions import STEEPEST
from ridgelab.descent.tables import PAIR, after_fixed_epochs, is_least_squares, to_tolerance
from ridgelab.errors import listed
from ridgelab.wording import label, pair

Finding = tuple[str, str]
"""A verdict, and the numbers behind it."""


class NotApplicable(Exception):
    """The run lacks what the message names."""


@dataclass(frozen=True)
class Evidence:
    """The tables of a run. Whatever they lack raises `NotApplicable`."""

    tables: Mapping[str, pd.DataFrame]

    def choice(self, criterion: str) -> pd.Series:
        """Return a criterion's row of `lambda_choices`."""
        choices = self.tables["lambda_choices"].set_index("criterion").dropna(subset="lambda")
        if criterion not in choices.index:
            raise NotApplicable(f"λ chosen by {label(criterion)}")
        return choices.loc[criterion]

    @property
    def is_quadratic(self) -> bool:
        """Whether descent ran on squared error."""
        return is_least_squares(self.tables["objective"])

    def of_armijo(self, name: str) -> pd.DataFrame:
        """Return a table, provided that the run's search is plain Armijo."""
        if (search := self.tables["descent"].search.iloc[0]) != "armijo":
            raise NotApplicable(f"grid of plain Armijo, since descent.search is {search}")
        if self.direction != STEEPEST:
            raise NotApplicable(
                f"grid of steepest descent, since its direction is {self.direction}"
            )
        return self.tables[name]

    @property
    def direction(self) -> str:
        """The direction of the grid's runs."""
        return self.tables["descent"].direction.iloc[0]

    @cached_property
    def fixed(self) -> pd.DataFrame:
        """The cells after the fixed epochs, indexed by (α, β)."""
        cells = after_fixed_epochs(self.of_armijo("descent"))
        return cells.reset_index().set_index(PAIR, drop=False)

    @cached_property
    def costs(self) -> pd.DataFrame:
        """The cells that ran to the tolerance, indexed by (α, β)."""
        return to_tolerance(self.of_armijo("descent")).reset_index().set_index(PAIR, drop=False)

    @cached_property
    def dynamics(self) -> pd.DataFrame:
        """The table `dynamics`, indexed by (α, β)."""
        return self.of_armijo("dynamics").set_index(PAIR, drop=False)


def cell(table: pd.DataFrame, alpha: float, beta: float) -> pd.Series:
    """Return the row of one (α, β), which the statement needs."""
    if (alpha, beta) not in table.index:
        raise NotApplicable(f"cell {pair(alpha, beta)}")
    return table.loc[alpha, beta]


def some(table: pd.DataFrame, what: str) -> pd.DataFrame:
    """Return a table that the statement needs some rows of. `what` names such a row."""
    if table.empty:
        raise NotApplicable(what)
    return table


def verdict(cases: Iterable[bool]) -> str:
    """Return `holds` if every case is true, `partly` if at least half are, and else `fails`."""
    outcomes = [bool(case) for case in cases]
    if all(outcomes):
        return "holds"
    return "partly" if 2 * sum(outcomes) >= len(outcomes) else "fails"


def over_cells(passes: pd.Series) -> Finding:
    """Judge a statement about each of several cells, naming the first few exceptions."""
    failed = [pair(*index) for index in passes.index[~passes]]
    tally = f"True in {passes.sum()} of {len(passes)} cells"
    return verdict(passes), f"{tally}; not in {listed(failed, 5)}." if failed else f"{tally}."


def trend_in_beta(table: pd.DataFrame, column: str) -> pd.Series:
    """Return, for each α, the rank correlation of a column with β. A flat row has none."""
    if table.beta.nunique() < 3:
        raise NotApplicable("row of three or more β")
    some(table.dropna(subset=column), f"measure of {column}")
    ranks = table[column].unstack().rank(axis=1).fillna(0)
    flat = ranks.nunique(axis=1) == 1
    order = pd.Series(range(ranks.shape[1]), ranks.columns)
    return ranks[~flat].corrwith(order, axis=1).reindex(ranks.index, fill_value=0.0)
