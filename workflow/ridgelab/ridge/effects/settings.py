"""What the choice of terms is told."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Effects:
    """The settings that the choice depends on."""

    effects: Literal["linear", "curves", "pairs", "auto"]
    linear: list[str]
    pairs: Literal["auto"] | list[tuple[str, str]]

    estimates_family: bool
    suggests_family: bool
    may_take_log: bool
    counts: bool
    intercept: bool
    standardize: bool
