"""What a model's most important columns do, in sentences that `predict` can check."""

from typing import Any

import numpy as np
import pandas as pd

from ridgelab.wording import are_years, joined, number, short

MOST_WORDS = 3


def subject_of(target: str, wanted_class: str | None, has_exposure: bool) -> str:
    """Name the quantity whose mean a driver moves."""
    if wanted_class is not None:
        return f"probability of {short(wanted_class, 30)!r}"
    return f"predicted {'rate of ' if has_exposure else ''}{short(target, 30)}"


def of_driver(driver: Any, subject: str) -> str:
    """Say from where to where a column goes, and what the mean prediction then does.

    `driver` is a row of the table `drivers`. It gets no words if it has no two values.
    """
    if pd.isna(driver.mean_from):
        return ""
    start, end = _places(driver)
    before, after = _means(driver, is_share=subject.startswith("probability of"))
    part = f"by its {driver.part}, " if driver.part not in ("", "trend") else ""
    if driver.is_steady:
        way = "rises" if driver.mean_to > driver.mean_from else "falls"
        return f"{part}from {start} to {end}, the {subject} {way} from {before} to {after}"
    return f"{part}the {subject} is {before} at {start}, and {after} at {end}"


def _places(driver: Any) -> list[str]:
    if pd.notna(driver.level_from):
        return [repr(short(level, 30)) for level in (driver.level_from, driver.level_to)]
    values = driver.value_from, driver.value_to
    return [format(value, ".12g" if are_years(values) else ",.12g") for value in values]


def _means(driver: Any, is_share: bool) -> list[str]:
    """Write both means to the same place, which shows two digits of their difference."""
    means = np.array([driver.mean_from, driver.mean_to]) * (100 if is_share else 1)
    decimals = 1 - int(np.floor(np.log10(np.ptp(means) or 1)))
    if decimals > 6 or np.abs(means).max() > 1e12:
        texts = [number(mean, 8) for mean in means]
    else:
        texts = [f"{mean:z,.{max(decimals, 0)}f}" for mean in means]
    return [text + "%" * is_share for text in texts]


def of_words(effects: pd.DataFrame, subject: str) -> str:
    """Name the words that matter most, from a text's rows of the table `effects`."""
    rows = effects[effects.part == "words"]
    weights = (rows.effect * np.sqrt(rows.rows)).set_axis(rows.level)
    ways = {"raise": weights[weights > 0], "lower": -weights[weights < 0]}
    clauses = []
    for way, own in ways.items():
        if words := [repr(short(word, 30)) for word in own.nlargest(MOST_WORDS).index]:
            clauses.append(f"words such as {joined(words)} {way} the {subject}")
    return "; ".join(clauses)


def subject_in(tables: dict[str, pd.DataFrame], target: str) -> str:
    """Name what is predicted for one target of a run, which may be one of several classes."""
    classes = tables["confusion"].predicted.unique().tolist()
    named = [name for name in classes if target.endswith(f"={name}")]
    is_joint = named and len(tables["diagnosis"]) > 1
    wanted = max(named, key=len) if is_joint else classes[1] if len(classes) == 2 else None
    return subject_of(target, wanted, has_exposure=(tables["columns"].role == "exposure").any())
