"""The objective of a results folder that an earlier version left."""

from typing import Any

from ridgelab.families.registry import family_named
from ridgelab.numerics.descent.glm import GlmObjective
from ridgelab.numerics.descent.objective import Minimiser, Objective
from ridgelab.numerics.descent.quadratic import Quadratic


def objective_of_release(plain: dict[str, Any]) -> Objective:
    """Rebuild the problem of version 0.1 or 0.2, which kept any other loss inside a quadratic."""
    rows = plain.get("curved")
    if rows is None:
        return Quadratic.of(
            plain["curvature"],
            plain["solution"],
            minimum=plain["minimum"],
            lam=plain["lam"],
            start=plain.get("start"),
            outside=plain.get("outside"),
        )
    objective = GlmObjective(
        start=rows["start"],
        minimiser=Minimiser(plain["solution"], plain["minimum"]),
        lam=plain["lam"],
        loss=family_named(rows["family"]),
        x=rows["x"],
        y=rows["y"],
        weights=rows["weights"],
        eta=rows["eta"],
        penalty=rows["penalty"],
        axes=rows["axes"],
    )
    return objective.with_spectrum(plain["curvature"])
