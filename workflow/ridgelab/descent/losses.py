"""What the table `objective` says of the loss, for the steps that read only tables."""

import pandas as pd

from ridgelab import families
from ridgelab.families.registry import family_named


def is_least_squares(objective: pd.DataFrame) -> bool:
    """Say whether descent ran on the squared error of a regression."""
    name = objective.family.iloc[0]
    return name in families.NAMES and family_named(name).is_quadratic
