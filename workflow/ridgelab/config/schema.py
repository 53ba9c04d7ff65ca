"""Every config key, with its default and what it allows. `config.yaml` mirrors this file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ridgelab.config.values import (
    RANGE,
    Auto,
    Epochs,
    Fraction,
    Fractions,
    Names,
    Number,
    Penalties,
    Penalty,
    Positive,
    Positives,
    Section,
    Seed,
    Whole,
    key,
)

RELATIVE_TOLERANCE = 1e-8
TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
LAMBDAS = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]
LAMBDAS += [1.2, 1.5, 2, 3, 4, 5, 7, 10, 30, 100, 300, 1000]
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"]

SOME_FRACTIONS = f"one or more numbers strictly between 0 and 1, {RANGE}"
ANY_FRACTIONS = f"numbers strictly between 0 and 1, {RANGE}"
ONE_FRACTION = "a number strictly between 0 and 1"
EPOCHS = "a whole number from 1 to 1e8"
SEED = "a whole number from 0 to 2^32 - 1"
COLUMN = "a column name, or null"
Character = Annotated[str, Field(min_length=1, max_length=1)]


def _tab(value: object) -> object:
    """A shell, and YAML's single quotes, leave a backslash as it is."""
    return "\t" if value == "\\t" else value


class Synthetic(Section):
    seed: Seed = key(2025, SEED)
    rows: Whole = key(500, "a whole number from 3 to 1e6", ge=3, le=1_000_000)
    features: Whole = key(50, "a whole number from 1 to 5000", ge=1, le=5000)
    signal: Whole = key(8, "a whole number, at least 1", ge=1)
    factors: Whole = key(10, "a whole number from 1 to 5000", ge=1, le=5000)
    loading_scale: Number = key(0.8, "a number from 0 to 1e10", ge=0, le=1e10)
    feature_noise: Number = key(0.1, "a number from 0 to 1e10", ge=0, le=1e10)
    target_noise: Number = key(1.0, "a number from 0 to 1e10", ge=0, le=1e10)


class Dialect(Section):
    """How a file spells its table."""

    separator: Annotated[Auto | Character, BeforeValidator(_tab)] = key(
        "auto", 'auto, or one character such as ";" or "\\t"'
    )
    decimal: Literal["auto", ".", ","] = key("auto", 'auto, "." or ","')
    thousands: Literal[",", ".", " ", "'"] | None = key(None, 'null, ",", ".", " " or "\'"')
    header_row: Auto | Annotated[Whole, Field(ge=1, le=1_000_000)] = key(
        "auto", "auto, or a row number from 1"
    )
    encoding: str = key("utf-8", "the name of a text encoding")
    sheet: str | None = key(None, "the name of a worksheet, or null")
    missing: Names = key(MISSING, "a list of the texts that mean a missing value")


class Data(Dialect):
    path: str | None = key(None, "the path of a table, or null")
    target: str | None = key(None, COLUMN)
    drop: Names = key([], "a list of column names")
    categorical: Names = key([], "a list of column names")
    weights: str | None = key(None, COLUMN)
    test_fraction: Number = key(0.3, "a number from 0 up to, but not including, 1", ge=0, lt=1)
    split: Literal["random", "flag", "group", "time"] = key("random", "random, flag, group or time")
    split_column: str | None = key(None, COLUMN)
    train_flag: bool | str = key("auto", "auto, or the value that marks a training row")
    split_seed: Seed = key(0, SEED)
    folds: Whole = key(10, "a whole number from 2 to 100", ge=2, le=100)
    intercept: Auto | bool = key("auto", "auto, true or false")
    standardize: Auto | bool = key("auto", "auto, true or false")
    synthetic: Synthetic = Synthetic()


class Ridge(Section):
    lambdas: Penalties = key(LAMBDAS, f"one or more numbers, {RANGE}", min_length=1)
    select: str = key("auto", "auto, or the name of a criterion")
    grid: Auto | Positives = key("auto", f"auto, or positive numbers, {RANGE}")


class Descent(Section):
    lam: Literal["auto", "selected"] | Penalty = key(
        "auto", "auto, selected or a number", alias="lambda"
    )
    alphas: Fractions = key(TENTHS, SOME_FRACTIONS, min_length=1)
    betas: Fractions = key(TENTHS, SOME_FRACTIONS, min_length=1)
    initial_step: Positive = key(1, "a positive number")
    min_step: Positive = key(1e-16, "a number from 1e-150", ge=1e-150)
    epochs: Epochs = key(10_000, EPOCHS)
    tolerance: Auto | Positive = key("auto", "auto, or a positive number")
    max_epochs: Epochs = key(1_000_000, EPOCHS)
    arithmetic: Literal["exact", "float64"] = key("exact", "exact or float64")


class Roundoff(Section):
    alphas: Fractions = key([0.9], ANY_FRACTIONS)
    max_epochs: Auto | Epochs = key("auto", f"auto, or {EPOCHS}")


class Atlas(Section):
    points: Whole = key(181, "0, or a whole number from 2 to 1001", ge=0, le=1001)
    alpha_range: Fractions = key([0.05, 0.95], "two numbers strictly between 0 and 1")
    beta_range: Fractions = key([0.05, 0.95], "two numbers strictly between 0 and 1")
    max_epochs: Auto | Epochs = key("auto", f"auto, or {EPOCHS}")


class Replicates(Section):
    seeds: Whole = key(100, "a whole number from 0 to 10000", ge=0, le=10_000)
    max_rows: Whole = key(5000, "a whole number from 10 to 1e6", ge=10, le=1_000_000)
    max_epochs: Auto | Epochs = key("auto", f"auto, or {EPOCHS}")


class Resonance(Section):
    alphas: Fractions = key([0.2, 0.4, 0.6], ANY_FRACTIONS)
    phases: Whole = key(48, "a whole number from 0 to 1000", ge=0, le=1000)


class Solvers(Section):
    alpha: Fraction = key(0.5, ONE_FRACTION)
    beta: Fraction = key(0.5, ONE_FRACTION)
    max_epochs: Epochs = key(200_000, EPOCHS)


class Config(Section):
    results: str = key("results", "a folder, with no { or } in its name", pattern=r"^[^{}\x00]+$")
    data: Data = Data()
    ridge: Ridge = Ridge()
    descent: Descent = Descent()
    roundoff: Roundoff = Roundoff()
    atlas: Atlas = Atlas()
    replicates: Replicates = Replicates()
    resonance: Resonance = Resonance()
    solvers: Solvers = Solvers()
