"""Match the labels of new rows to a model's levels, however another program has spelt them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ridgelab.reading.cells import folded

TRUTH_VALUES = {"true": "1", "t": "1", "false": "0", "f": "0"}

LOST_TO_PANDAS = ("NA", "N/A", "n/a", "None")
"""Levels that `pandas.read_csv` turns into gaps, unless it is told not to."""


def matched(labels: Sequence[str], levels: Sequence[str]) -> list[str]:
    """Return the level that each label stands for, or else the label itself."""
    exact = set(levels)
    if exact.issuperset(labels):
        return list(labels)
    by_spelling = {folded(level): level for level in levels}
    by_value = _unique_by(_value, levels)
    return [
        label
        if label in exact
        else by_spelling.get(folded(label)) or by_value.get(_value(label), label)
        for label in labels
    ]


def lost_to_pandas(levels: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Return the levels that may have become gaps. A column that still has one has lost none."""
    if any(label in LOST_TO_PANDAS for label in labels):
        return []
    return [level for level in levels if level in LOST_TO_PANDAS]


def _value(label: str) -> str:
    """Return what 7, 007 and 7.00 have in common, and so do 1 and true."""
    if number := re.fullmatch(r"0*(\d+)(\.0+)?", label):
        return number[1]
    if re.fullmatch(r"\d(\.\d+)?e\+1[0-5]", label):  # as earlier models have a long code
        return f"{float(label):.0f}"
    return TRUTH_VALUES.get(label.lower(), label)


def _unique_by(key: Callable[[str], str], levels: Sequence[str]) -> dict[str, str]:
    """F and T are truth values only where they are all the levels: F and M are not."""
    is_boolean = {key(level) for level in levels} <= {"0", "1"}
    groups = defaultdict(list)
    for level in levels:
        if is_boolean or level.lower() not in TRUTH_VALUES:
            groups[key(level)].append(level)
    return {value: group[0] for value, group in groups.items() if len(group) == 1}
