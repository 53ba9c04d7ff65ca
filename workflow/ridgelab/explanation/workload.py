"""An estimate of the whole study's work, made as soon as the data's shape is known."""

import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.engine.console import say
from ridgelab.explanation.replicates import Drawing
from ridgelab.numerics.descent.quadratic import FEWEST_COMPONENTS
from ridgelab.numerics.workload import descent_seconds, fitting_seconds
from ridgelab.wording import cut_replicates, duration

WORTH_SAYING = 300
"""Seconds of fitting from which a run tells its user what to expect."""


def table(
    data: Dataset, drawing: Drawing, seeds: int, runs: dict[str, tuple[int, int, int | None]]
) -> pd.DataFrame:
    """Make the table `workload`, and say at once if fitting will be long.

    `runs` has each part of descent's cells, their cap and the work that each may spend.
    """
    rows = len(data.parts)
    features = data.width
    rank = min(rows, features)
    drawn = min(seeds, drawing.affordable(data))
    ridge_seconds = fitting_seconds(rows, features, drawing.folds + 3)
    replicate_seconds = drawn * drawing.seconds(data)
    fitting = ridge_seconds + replicate_seconds
    if fitting > WORTH_SAYING or drawn < seeds:
        cut = cut_replicates(drawn, seeds) if drawn < seeds else ""
        say(f"Fitting {rows:,} × {features:,} takes one core about {duration(fitting)}. {cut}")

    parts = [("ridge", 1, 1, ridge_seconds), ("replicates", seeds, drawn, replicate_seconds)]
    for name, (cells, cap, work) in runs.items():
        asked = run = cells
        if name == "replicate_cells":
            asked = cells * seeds
            run = cells * drawn
        epochs = min(cap, work // max(rank, FEWEST_COMPONENTS)) if work else cap
        parts.append((name, asked, run, descent_seconds(run, epochs, rank)))
    return pd.DataFrame(parts, columns=["part", "asked", "run", "seconds"])
