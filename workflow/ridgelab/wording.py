"""How things are worded: numbers, lists and names, and the settings as each reader knows them.

The workflow has config keys, `ridgelab predict` has flags, and an estimator has arguments. A
message asks for the name as it is written, so no finished sentence is ever rewritten.
"""

import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CRITERIA = {
    "error_norm": "error in all weights",
    "signal_error_norm": "error in signal weights",
    "null_error_norm": "error in null weights",
    "crossing": "crossing of those errors",
    "test_mse": "test MSE",
    "test_deviance": "test deviance",
    "loo": "leave-one-out",
    "gcv": "GCV",
    "kfold": "K-fold",
    "kfold_1se": "K-fold, one standard error",
    "l_curve": "L-curve corner",
    "hkb": "Hoerl–Kennard–Baldwin",
    "lawless_wang": "Lawless–Wang",
    "discrepancy": "the discrepancy principle",
    "reml": "restricted likelihood",
    "fixed": "your choice",
    "test": "test rows",
}
METHODS = {
    "fixed_step": "fixed step 1/L",
    "optimal_fixed_step": "fixed step 2/(L + μ)",
    "armijo": "Armijo",
    "armijo_warm_start": "warm-started Armijo",
    "barzilai_borwein": "Barzilai–Borwein",
    "nesterov": "Nesterov",
    "warm": "warm-started Armijo",
    "adaptive": "adaptive backtracking",
    "nonmonotone": "nonmonotone Armijo",
    "wolfe": "strong Wolfe",
    "interpolating": "interpolating Wolfe",
    "frugal_lbfgs": "frugal L-BFGS",
    "scipy_lbfgsb": "SciPy's L-BFGS-B",
    "scipy_cg": "SciPy's CG",
}
DIRECTIONS = {
    "gradient": "steepest descent",
    "nesterov": "Nesterov's momentum",
    "conjugate": "conjugate gradient",
    "lbfgs": "L-BFGS",
}


def label(name: str) -> str:
    """Return the name in words of a criterion, a method, a status or a goal."""
    direction, _, search = name.partition(" ")
    if search and (direction in (*DIRECTIONS, "momentum") or search in METHODS):
        return f"{DIRECTIONS.get(direction, label(direction))} with {label(search)}"
    return (CRITERIA | METHODS).get(name, name.replace("_", " "))


def direction_label(direction: str) -> str:
    """Name a direction, unless it is the steepest."""
    return "" if direction == "gradient" else DIRECTIONS.get(direction, label(direction))


def method_label(direction: str, search: str) -> str:
    """Name a search, with its direction unless that is the steepest."""
    return " with ".join(filter(None, [direction_label(direction), label(search)]))


def number(value: float, digits: int = 4) -> str:
    """Write a number to some digits. From a thousand to a billion, it is written in full."""
    if math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    is_whole = min(10**digits - 0.5, 1000) <= abs(value) < 1e9
    return f"{value:,.0f}" if is_whole else f"{value:.{digits}g}"


def are_years(values: Iterable[float]) -> bool:
    """Say whether some numbers may be years, which are written with no comma."""
    return all(1500 <= value <= 2200 for value in values)


def digits_of(share: float) -> int:
    """Return enough digits to show what a share near 1 falls short by."""
    if not 0.99 < share < 1:
        return 3
    return min(1 - math.floor(math.log10(1 - share)), 8)


def compact(value: float) -> str:
    """Return a count in at most five characters."""
    if math.isinf(value):
        return "∞"
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}"


def counted(count: int, thing: str) -> str:
    """Write a count with its noun, as in "1 row" and "2 rows"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def joined(items: list[str]) -> str:
    """Join some items as "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def capitalised(text: str) -> str:
    """Begin with a capital, and leave the other letters as they are."""
    return text[:1].upper() + text[1:]


def pair(alpha: float, beta: float) -> str:
    """Write a cell of a map."""
    return f"({alpha:g}, {beta:g})"


def duration(seconds: float) -> str:
    """Write a time roughly, in the largest unit of which it has two."""
    for unit, size in (("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def cut_replicates(drawn: int, asked: int) -> str:
    """Say that replicates were left out, as a run does both before them and at its end."""
    return (
        f"Only {drawn:,} of the {asked:,} replicates are drawn, because each is slow on data of "
        "this size. Raise replicates.max_minutes for more."
    )


def printable(text: str) -> str:
    """Blank any control characters, so that a column's name cannot steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def paragraph(text: str) -> str:
    """Wrap a text for the terminal."""
    return textwrap.fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False)


def short(name: str, most: int = 24) -> str:
    """Fit a user's text into a label."""
    text = printable(name)
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[1 - half :]}"


def distinct(names: Iterable[str], most: int = 24) -> list[str]:
    """Shorten names. Those that would then look alike show the part in which they differ."""
    names = [printable(name) for name in names]
    labels = []
    for name in names:
        text = short(name, most)
        twins = [other for other in names if other != name and short(other, most) == text]
        if twins and len(name) > most:
            text = _where_it_differs(name, twins, most)
        labels.append(text)
    return _numbered(labels)


def _where_it_differs(name: str, twins: list[str], most: int) -> str:
    """Show a name's start, and then the word in which it parts from the nearest of its twins."""
    parting = max(_shared_start(name, other) for other in twins)
    word = name.rfind(" ", 0, parting) + 1
    start = max(word, parting - most // 4)
    end = start + most - most // 3 - 2
    head = name[: min(most // 3, start)]
    text = f"{head}…{name[start:end]}"
    return f"{text}…" if end < len(name) else text


def _shared_start(one: str, other: str) -> int:
    """Count the characters with which two texts both begin."""
    shortest = min(len(one), len(other))
    return next((place for place in range(shortest) if one[place] != other[place]), shortest)


def _numbered(labels: list[str]) -> list[str]:
    """Number the labels that are still alike."""
    totals = Counter(labels)
    seen: Counter[str] = Counter()
    numbered = []
    for text in labels:
        seen[text] += 1
        numbered.append(f"{text} ({seen[text]})" if totals[text] > 1 else text)
    return numbered


class Vocabulary:
    """The workflow's own names. Other readers override some."""

    def setting(self, key: str) -> str:
        """Name a config key."""
        return key

    def choice(self, key: str, value: str) -> str:
        """Say how to give a value to a key that also has a flag."""
        flag = key.rpartition(".")[2].replace("_", "-")
        return f"--{flag} {value} ({key})"

    def grouped_by(self, column: str) -> str:
        """Say how to keep the rows of each group of a column together."""
        return f"--group {shlex.quote(column)}"

    def with_curves(self) -> str:
        """Say how to ask for a model that may have curves and pairs."""
        return "`ridgelab fit`, or --effects auto"

    def table(self, name: str) -> str:
        """Name one of the result tables."""
        return f"the table {name}"


_WORKFLOW = Vocabulary()
_current: ContextVar[Vocabulary] = ContextVar("vocabulary", default=_WORKFLOW)


@contextmanager
def speaking(vocabulary: Vocabulary) -> Iterator[None]:
    """Use another reader's names in every message that is made within."""
    token = _current.set(vocabulary)
    try:
        yield
    finally:
        _current.reset(token)


def setting(key: str) -> str:
    """Name a config key, such as "ridge.select", for the present reader."""
    return _current.get().setting(key)


def choice(key: str, value: str) -> str:
    """Say how the present reader gives a value to a key, as in "--transform log"."""
    return _current.get().choice(key, value)


def result_table(name: str) -> str:
    """Name a result table for the present reader."""
    return _current.get().table(name)


def grouped_by(column: str) -> str:
    """Say how the present reader keeps the rows of each group of a column together."""
    return _current.get().grouped_by(column)


def with_curves() -> str:
    """Say how the present reader asks for a model that may have curves and pairs."""
    return _current.get().with_curves()
