"""A line on a quadratic, and the built-in searches along it, for compiled loops.

They are those of line.py and searches.py, and count their calls alike.
"""

import math
from typing import NamedTuple

from ridgelab.numerics.descent import searches
from ridgelab.numerics.descent.line import MOST_CALLS
from ridgelab.numerics.descent.searches import NARROWEST, SHARPEST_CUT
from ridgelab.numerics.jit import inlined, kernel
from ridgelab.numerics.rows import Array

RULES = ("armijo", "warm", "adaptive", "nonmonotone", "wolfe", "interpolating")
ARMIJO, WARM, ADAPTIVE, NONMONOTONE, WOLFE, INTERPOLATING = range(len(RULES))

# The places in a line's `book`: the calls along it, its distinct steps, and their extremes.
VALUES, SLOPES, PRODUCTS, ASKS_VALUE, ASKS_LIPSCHITZ, DISTINCT, LOWEST, HIGHEST = range(8)
BOOK = 8

VALUED = 1
SLOPED = 2


class TooShort(Exception):
    """A search tried a step below the floor."""


class Broken(Exception):
    """A search broke a rule. The general loop can say which."""


class Counted(NamedTuple):
    """J along a direction. `tried` has each distinct step, and after it what was asked there."""

    rate: float
    bend: float
    min_step: float
    is_scaled: bool
    book: Array
    tried: Array


@inlined
def place_of(line: Counted, t: float) -> int:
    """Return where a step stands in `tried`, or -1."""
    book = line.book
    if book[LOWEST] <= t <= book[HIGHEST]:
        for place in range(2 * int(book[DISTINCT]) - 2, -1, -2):
            if line.tried[place] == t:
                return place
    return -1


@inlined
def _note(line: Counted, t: float, calls: int, mark: int) -> None:
    book = line.book
    if not line.min_step <= t < math.inf or book[calls] == MOST_CALLS:
        if 0 < t < line.min_step:
            raise TooShort
        raise Broken
    book[calls] += 1
    place = place_of(line, t)
    if place >= 0:
        line.tried[place + 1] = int(line.tried[place + 1]) | mark
        return
    place = 2 * int(book[DISTINCT])
    line.tried[place] = t
    line.tried[place + 1] = mark
    book[DISTINCT] += 1
    book[LOWEST] = min(book[LOWEST], t)
    book[HIGHEST] = max(book[HIGHEST], t)


@inlined
def decrease(line: Counted, t: float) -> float:
    """Return J(w) − J(w + t·d)."""
    if t != 0:
        _note(line, t, VALUES, VALUED)
    return t * (line.rate - t * line.bend / 2)


@inlined
def slope(line: Counted, t: float) -> float:
    """Return dJ/dt."""
    if t != 0:
        _note(line, t, SLOPES, SLOPED)
    return t * line.bend - line.rate


@inlined
def step(
    line: Counted, rule: int, settings: tuple[float, ...], state: Array, heights: Array
) -> float:
    """Return a built-in search's step, or 0. `state` has its rung or its last decrease first.

    For the warm start, the steps of its ladder follow.
    """
    alpha, beta, t = settings
    if rule >= WOLFE:
        return _wolfe(line, settings, state, interpolates=rule == INTERPOLATING)

    allowance = 0.0
    if rule == NONMONOTONE:
        for height in heights:
            allowance = max(allowance, height)
    if rule == WARM:
        state[0] = max(state[0] - 1, 0)
        t = state[int(state[0]) + 1]

    gained = decrease(line, t)
    while not gained + allowance >= alpha * t * line.rate:
        if rule == ADAPTIVE:
            t *= max(SHARPEST_CUT, beta * (1 - alpha) / (1 - gained / (t * line.rate)))
        else:
            t *= beta
            state[0] += 1
        gained = decrease(line, t)
    if rule == NONMONOTONE:
        for age in range(len(heights) - 1, 0, -1):
            heights[age] = heights[age - 1] + gained
    return t


_first_guess = kernel(searches.first_guess)
_beyond = kernel(searches.beyond)
_between = kernel(searches.between)


@kernel
def _wolfe(line: Counted, settings: tuple[float, ...], state: Array, interpolates: bool) -> float:
    alpha, beta, t = settings
    if interpolates:
        t = max(_first_guess(t, state[0], line.rate, line.is_scaled), line.min_step)
    best = gained = other_gained = 0.0
    best_slope = -line.rate
    other = math.inf
    while abs(other - best) > NARROWEST * best:
        found = decrease(line, t)
        further = 2 * t
        if not (found >= alpha * t * line.rate and found > gained):
            other = t
            other_gained = found
        else:
            here = slope(line, t)
            if abs(here) <= beta * line.rate:
                state[0] = found
                return t
            if (here > 0) == (other > best):
                other = best
                other_gained = gained
            if interpolates:
                further = _beyond(best, best_slope, t, here)
            best = t
            gained = found
            best_slope = here
        if other == math.inf:
            t = further
        elif interpolates:
            t = _between(best, gained, best_slope, other, other_gained)
        else:
            t = (best + other) / 2
    return 0.0
