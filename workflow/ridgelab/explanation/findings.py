"""Evaluate every statement on the tables of this run."""

from collections.abc import Callable

import pandas as pd

from ridgelab.explanation.beyond import BEYOND, DIRECTED
from ridgelab.explanation.statements import QUADRATIC, STATEMENTS
from ridgelab.explanation.verdicts import Evidence, Finding, NotApplicable
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.ridge.targets import of_first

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
    for number, judge in judges.items():
        paragraphs = str(judge.__doc__).split("\n\n")
        statement, criterion = (" ".join(paragraph.split()) for paragraph in paragraphs)
        verdict, numbers = _judged(judge, evidence)
        rows.append((number, statement, criterion, verdict, numbers))
    return pd.DataFrame(rows, columns=COLUMNS)


def _judged(judge: Callable[[Evidence], Finding], evidence: Evidence) -> Finding:
    try:
        if judge in QUADRATIC and not evidence.is_quadratic:
            raise NotApplicable("quadratic objective, which the statement needs")
        return judge(evidence)
    except NotApplicable as lack:
        return "not_applicable", f"This run has no {lack}."
