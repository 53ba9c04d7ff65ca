"""Compile a user's search once for each process, and trust that only if it takes Python's steps."""

from functools import cache

import numpy as np

from ridgelab.descent.plugins import PluginError, Watched
from ridgelab.descent.translation import Translated, Untranslatable
from ridgelab.engine.fingerprint import Code
from ridgelab.numerics.descent import directed
from ridgelab.numerics.descent.directions import STEEPEST, Direction
from ridgelab.numerics.descent.loop import Loop
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.quadratic import Quadratic

TRIAL = Quadratic.of(curvature=np.geomspace(0.3, 40, 7), solution=np.linspace(1, 2, 7), minimum=1)
LIMITS = Limits(initial_step=1.0, min_step=1e-16, max_epochs=12, tolerance=0.0)
ALPHA = 0.3
BETA = 0.6


@cache
def compiled(code: Code) -> Translated | str:
    """Return a search's compiled loop, or why it has none."""
    try:
        with Watched(code).running(ALPHA, BETA, LIMITS.initial_step) as watched:
            loop = Loop(TRIAL, Direction(), watched, goal=0.0, min_step=LIMITS.min_step)
            expected = loop.until(LIMITS.max_epochs)
        search = Watched(code).made(ALPHA, BETA, LIMITS.initial_step)
    except PluginError:
        return "fails in Python"

    work = directed.work_for(TRIAL, LIMITS, STEEPEST, momentum=0, memory=0, keep=True)
    try:
        translated = Translated.of(search, TRIAL, work)
        found = translated.run(search, TRIAL, work)
    except Untranslatable as reason:
        return str(reason)
    except Exception:  # compiled code may raise anything that its source names
        return "fails when it is compiled"
    is_alike = (found.calls, found.epochs) == (expected.calls, expected.epochs)
    if is_alike and np.allclose(found.steps, expected.steps, rtol=1e-6, atol=0):
        return translated
    return "takes other steps when it is compiled"
