"""How far each of a tuned search's settings can move before its cost doubles."""

import math
from collections.abc import Callable

import numpy as np

from ridgelab.numerics.descent.tuning import HIGHEST, LOWEST, Setting

FACTORS = (1.02, 1.05, 1.1, 1.2, 1.5, 2, 4, 10)
"""By which s, and the odds of α and of β, are moved."""

NAMES = ("alpha", "beta", "initial_step_l")
COLUMNS = [f"{name}_{end}" for name in NAMES for end in ("low", "high")]


def margins(best: Setting, is_cheap: Callable[[Setting], bool]) -> dict[str, float]:
    """Move one setting at a time, and give the last values at which the search is still cheap."""
    found = {}
    for place, name in enumerate(NAMES):
        for end, sign in (("low", -1), ("high", 1)):
            last = best
            for factor in FACTORS:
                moved = best.moved(np.eye(3)[place] * sign * math.log(factor))
                if not (LOWEST[place] <= moved[place] <= HIGHEST[place] and is_cheap(moved)):
                    break
                last = moved
            found[f"{name}_{end}"] = last[place]
    return found
