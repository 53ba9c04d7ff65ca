"""The kinds of value that config keys take."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_JOBS = 20_000


class Section(BaseModel):
    """A group of keys. Each key's `description` says what it allows, and is quoted in refusals."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_default=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


def key(default: Any, allowed: str, **limits: Any) -> Any:
    return Field(default, description=allowed, **limits)


def _read_number(value: Any) -> Any:
    """YAML leaves 1e4 as text, and Python would take `true` for 1."""
    if isinstance(value, bool):
        raise ValueError
    return float(value) if isinstance(value, str) else value


# Adding zero turns -0.0 into 0.0, which must name the same job.
Number = Annotated[float, BeforeValidator(_read_number), AfterValidator(lambda value: value + 0.0)]
Whole = Annotated[int, BeforeValidator(_read_number)]
Positive = Annotated[Number, Field(gt=0, le=1e100)]
Penalty = Annotated[Number, Field(ge=-1e100, le=1e100)]
Fraction = Annotated[Number, Field(gt=0, lt=1)]
Epochs = Annotated[Whole, Field(ge=1, le=100_000_000)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Auto = Literal["auto"]


class Range(Section):
    """Evenly spaced values from `start` to `stop`, both included."""

    start: Number
    stop: Number
    step: Positive | None = None
    num: Annotated[Whole, Field(ge=1)] | None = None
    log: bool = False

    def values(self) -> list[float]:
        if (self.step is None) == (self.num is None) or (self.log and self.num is None):
            raise ValueError
        span = (
            math.log10(self.stop) - math.log10(self.start) if self.log else self.stop - self.start
        )
        count = self.num or min(span / (self.step or 1) + 1 + 1e-9, MAX_JOBS + 1)
        if count > MAX_JOBS:
            raise ValueError(f"A range may hold at most {MAX_JOBS:,} values.")
        step = self.step or span / max(count - 1, 1)
        if self.log:
            return [_tidy(self.start * 10 ** (i * step)) for i in range(int(count))]
        exact = (self.start + i * step for i in range(int(count)))
        return [_tidy(value) if abs(value) > 1e-12 * abs(step) else 0.0 for value in exact]


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def _expand(value: Any) -> Any:
    if isinstance(value, dict):
        return Range.model_validate(value).values()
    return value if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    """Neither order nor repetition may change what runs."""
    return sorted(set(values))


_GRID = (BeforeValidator(_expand), AfterValidator(_distinct))
Fractions = Annotated[list[Fraction], *_GRID]
Penalties = Annotated[list[Penalty], *_GRID]
Positives = Annotated[list[Positive], *_GRID]
Names = Annotated[list[str], *_GRID]

RANGE = "as a list, {start, stop, step} or {start, stop, num, log}"
