"""The kinds of value that config keys take."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ridgelab.regression import families

MAX_JOBS = 20_000


class Section(BaseModel):
    """A group of keys. Its docstring, and each key's, go into config.yaml and the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_default=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        return {} if value is None else value


def allows(words: str, **limits: Any) -> Any:
    """Say what a key allows, as refusals and the manual quote it."""
    return Field(title=words, **limits)


def whole(least: int, most: int) -> Any:
    """Allow the whole numbers from `least` to `most`."""
    return allows(f"a whole number from {least} to {most:,}", ge=least, le=most)


def _read_number(value: Any) -> Any:
    """YAML leaves 1e4 as text, and Python would take `true` for 1."""
    if isinstance(value, bool):
        raise ValueError
    return float(value) if isinstance(value, str) else value


# Adding zero turns -0.0 into 0.0, which must name the same job.
Number = Annotated[float, BeforeValidator(_read_number), AfterValidator(lambda value: value + 0.0)]
Whole = Annotated[int, BeforeValidator(_read_number)]
Positive = Annotated[Number, allows("a positive number", gt=0, le=1e100)]
Penalty = Annotated[Number, Field(ge=-1e100, le=1e100)]
Spread = Annotated[Number, allows("a number from 0 to 1e10", ge=0, le=1e10)]
Fraction = Annotated[Number, allows("a number strictly between 0 and 1", gt=0, lt=1)]
Share = Annotated[Number, Field(ge=0, lt=1)]
Count = Annotated[Whole, whole(0, 10_000)]
Epochs = Annotated[Whole, whole(1, 100_000_000)]
Line = Annotated[Whole, whole(1, 1_000_000)]
Seed = Annotated[Whole, whole(0, 2**32 - 1)]
Auto = Literal["auto"]
if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal["auto", *families.NAMES]
Cap = Annotated[Auto | Epochs, allows("auto, or a whole number from 1 to 100,000,000")]
Switch = Annotated[Auto | bool, allows("auto, true or false")]
Name = Annotated[str | None, allows("a name, or null")]


class RangeTooLong(ValueError):
    """Raised for a range of too many values, which a key's allowed values would not explain."""


class Range(Section):
    """Evenly spaced values from `start` to `stop`, both included."""

    start: Number
    stop: Number
    step: Positive | None = None
    num: Annotated[Whole, Field(ge=1)] | None = None
    log: bool = False

    def values(self) -> list[float]:
        """Return the values, rounded so that 0.1 + 0.2 names the same job as 0.3."""
        if (self.step is None) == (self.num is None) or (self.log and self.num is None):
            raise ValueError
        if self.log:
            span = math.log10(self.stop) - math.log10(self.start)
        else:
            span = self.stop - self.start
        count = self.num or min(span / (self.step or 1) + 1 + 1e-9, MAX_JOBS + 1)
        if count > MAX_JOBS:
            raise RangeTooLong(f"A range may hold at most {MAX_JOBS:,} values.")
        step = self.step or span / max(count - 1, 1)
        offsets = [place * step for place in range(int(count))]
        if self.log:
            return [_tidy(self.start * 10**offset) for offset in offsets]
        exact = (self.start + offset for offset in offsets)
        return [_tidy(value) if abs(value) > 1e-12 * abs(step) else 0.0 for value in exact]


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")


def _expand(value: Any) -> Any:
    if isinstance(value, dict):
        return Range.model_validate(value).values()
    return value if isinstance(value, list | tuple) else [value]


def _dotted(keys: Any, prefix: str = "") -> Any:
    """Let a sweep's keys be nested, as --config passes them, and its lists be ranges."""
    if not isinstance(keys, dict):
        return {} if keys is None else keys
    found: dict[str, Any] = {}
    for name, value in keys.items():
        if isinstance(value, dict) and "start" not in value:
            found |= _dotted(value, f"{prefix}{name}.")
        else:
            found[f"{prefix}{name}"] = _expand(value)
    return found


def _distinct(values: list[Any]) -> list[Any]:
    """Neither order nor repetition may change what runs."""
    return sorted(set(values))


def _per_lipschitz(value: str) -> str:
    """Give each multiple of 1/L one spelling, so that it names one job."""
    count, _, unit = value.replace(" ", "").partition("/")
    if unit != "L" or not 0 < float(count) <= 1e100:
        raise ValueError
    return f"{float(count)!r}".removesuffix(".0") + "/L"


def _tab(value: object) -> object:
    """Turn a written backslash and t into a tab.

    A shell, and YAML's single quotes, leave a backslash as it is.
    """
    return "\t" if value == "\\t" else value


_GRID = (BeforeValidator(_expand), AfterValidator(_distinct))
RANGE = "as a list or a range"
Fractions = Annotated[list[Fraction], *_GRID, allows(f"numbers strictly between 0 and 1, {RANGE}")]
Axis = Annotated[
    Fractions, allows(f"one or more numbers strictly between 0 and 1, {RANGE}", min_length=1)
]
Ends = Annotated[
    Fractions, allows("two numbers strictly between 0 and 1", min_length=2, max_length=2)
]
Penalties = Annotated[list[Penalty], *_GRID, allows(f"one or more numbers, {RANGE}", min_length=1)]
Positives = Annotated[list[Positive], *_GRID]
Names = Annotated[list[str], *_GRID, allows("a list")]
Paths = Annotated[list[str], Field(min_length=1, max_length=10_000)]
Targets = Annotated[list[str], Field(min_length=1, max_length=1000)]
Selection = Annotated[
    Annotated[Number, Field(ge=0, le=1e100)] | Annotated[str, Field(pattern=r"^[A-Za-z]")],
    Field(union_mode="left_to_right"),
    allows("auto, the name of a criterion, or a number from 0"),
]
Step = Annotated[
    Positive | Annotated[str, AfterValidator(_per_lipschitz)],
    allows('a positive number, or a multiple of 1/L such as "10/L"'),
]
Coefficient = Annotated[Number, Field(ge=-1e50, le=1e50)]
Point = Annotated[Coefficient | list[Coefficient], allows("a number, or a list of numbers")]
Eigenvalues = Annotated[
    list[Annotated[Number, Field(ge=1e-50, le=1e50)]],
    BeforeValidator(_expand),
    allows(f"up to 5,000 numbers from 1e-50 to 1e50, {RANGE}", max_length=5000),
]
Character = Annotated[str, Field(min_length=1, max_length=1), BeforeValidator(_tab)]
Sweep = Annotated[dict[str, list[Any]], BeforeValidator(_dotted), allows("keys, each with a list")]
Pairs = Annotated[
    Auto | list[Annotated[list[str], Field(min_length=2, max_length=2)]],
    allows("auto, or a list of pairs of names"),
]
Power = Annotated[
    Auto | Annotated[Number, Field(gt=1, lt=2)], allows("auto, or a number between 1 and 2")
]
