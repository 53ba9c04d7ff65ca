"""What kind of thing the target is, and whether its family can fit it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ridgelab import families
from ridgelab.config.schema import Preparation
from ridgelab.data.design import Outcome
from ridgelab.data.parsing.survey import Field, Survey
from ridgelab.errors import InputError, listed, quoted
from ridgelab.families.family import Family
from ridgelab.families.registry import family_named
from ridgelab.files.cells import folded
from ridgelab.notes import Note, note
from ridgelab.numerics.blocks import UNUSED, with_parts
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting


def outcome_of(rows: Iterable[Array], parts: Array, survey: Survey, asked: Preparation) -> Outcome:
    """Settle the family, and refuse a target that it cannot fit."""
    targets = [each for each in survey.fields if each.role == "target"]
    worded = next((each for each in targets if each.labels), None)
    automatic = families.TWO_CLASSES if worded else families.DEFAULT
    family = family_named(automatic if asked.family == "auto" else asked.family)
    log = asked.transform == "log"

    if worded and (len(targets) > 1 or log or not (family.has_classes or family.is_quadratic)):
        raise InputError(
            f"Column {worded.name!r} holds text, such as {quoted(worded.labels[0])}. Such a target "
            f"must be the only one, with the family {families.TWO_CLASSES} or {families.DEFAULT} "
            "and no transform."
        )
    if log and any(each.extent[0] <= 0 for each in targets):
        require_positive(rows, parts != UNUSED, survey.targets, survey.rows)
    if family.is_quadratic and not worded:
        return Outcome(family, log=log)

    y = np.concatenate([block[-2] for block, _ in with_parts(rows, parts)])
    if worded or family.has_classes:
        return _two_classes(family, targets[0], y, parts)
    _require_support(family, targets[0].name, y, parts, survey.rows)
    exposure = next((each.name for each in survey.fields if each.role == "exposure"), None)
    return Outcome(family, exposure=exposure)


def described(outcome: Outcome, target: str) -> Iterator[Note]:
    """Say what the model predicts, unless that is simply the target."""
    classes = list(outcome.classes)
    if outcome.family.words.introduction:
        name = outcome.family.name
        yield note("family", name=name, target=target, classes=classes, exposure=outcome.exposure)
    elif classes:
        yield note("classes_as_numbers", target=target, classes=classes)


def require_positive(
    rows: Iterable[Array], used: Array, targets: Sequence[str], numbers: Array
) -> None:
    """Refuse a target that has no logarithm. `numbers` are those of the rows in the file."""
    for block, places in with_parts(rows, np.arange(len(used))):
        values = block[-len(targets) - 1 : -1]
        refused = np.argwhere((values <= 0) & used[places])
        if len(refused):
            target, row = refused[0]
            raise InputError(
                f"Column {targets[target]!r} holds {values[target, row]:g} in row "
                f"{numbers[places[row]]:,}, which has no logarithm. A log target must be above 0."
            )


def _two_classes(family: Family, target: Field, y: Array, parts: Array) -> Outcome:
    """Find the classes. Texts that differ only in case or spacing are one, and the last is 1."""
    stored = np.unique(y[parts != UNUSED]).tolist()
    if target.labels:
        labels = {value: target.labels[int(value)] for value in stored}
        stored.sort(key=lambda value: folded(labels[value]))
    else:
        labels = {value: f"{value:.15g}" for value in stored}
    spellings: dict[str, list[float]] = {}
    for value in stored:
        spellings.setdefault(folded(labels[value]), []).append(value)
    classes = {min(labels[value] for value in values): values for values in spellings.values()}

    if len(classes) != 2:
        shown = listed([quoted(name) for name in classes], 6)
        found = f"{len(classes):,} classes ({shown})" if len(classes) > 1 else f"one class, {shown}"
        raise InputError(
            f"The target {target.name!r} has {found}. A target that is no number, or has the "
            f"family {families.TWO_CLASSES}, must have exactly two."
        )
    for name, values in classes.items():
        if not np.isin(y[parts >= 0], values).any():
            raise InputError(
                f"Every row with {quoted(name)} in {target.name!r} is a test row, which leaves one "
                f"class to fit. Lower {setting('data.test_fraction')}, or split the rows in "
                "another way."
            )
    _, positive = classes.values()
    return Outcome(family, classes=list(classes), positive=positive)


def _require_support(family: Family, name: str, y: Array, parts: Array, numbers: Array) -> None:
    refused = np.flatnonzero(family.refuses(y) & (parts != UNUSED))
    if len(refused):
        row = refused[0]
        raise InputError(
            f"Column {name!r} holds {y[row]:g} in row {numbers[row]:,}, and "
            f"{family.words.requirement}. If it stands for a missing value, list it in "
            f"{setting('data.missing')}."
        )
    least = family.support[0]
    if (y[parts >= 0] == least).all():
        raise InputError(
            f"Every value in {name!r} is {least:g} on the training rows: there is no rate."
        )
