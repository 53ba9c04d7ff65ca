"""What kind of thing the target is, and whether its family can fit it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ridgelab.config.schema import Preparation
from ridgelab.design.design import Outcome
from ridgelab.errors import InputError, Note, listed, note, quoted
from ridgelab.numerics.rows import UNUSED, Array, with_parts
from ridgelab.reading.cells import folded
from ridgelab.reading.columns.survey import Field, Survey
from ridgelab.regression import families
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import family_named
from ridgelab.wording import choice, counted, setting

MOST_CLASSES = 100


def outcome_of(rows: Iterable[Array], parts: Array, survey: Survey, asked: Preparation) -> Outcome:
    """Settle the family, and refuse a target that it cannot fit."""
    targets = [each for each in survey.fields if each.role == "target"]
    worded = next((each for each in targets if each.labels), None)
    name = _name_of_family(asked, worded)
    if not worded and len(targets) == 1 and _is_binary(rows, parts, targets[0], asked):
        name = families.TWO_CLASSES
    family = family_named(name)
    if asked.power != "auto":
        family = replace(family, power=asked.power)  # type: ignore[call-arg]
    log = asked.transform == "log"

    if worded and (len(targets) > 1 or log or not (family.has_classes or family.is_quadratic)):
        raise InputError(
            f"Column {worded.name!r} holds text, such as {quoted(worded.labels[0])}. Such a target "
            f"must be the only one, with the family auto and no transform."
        )
    if log and any(each.extent[0] <= 0 for each in targets):
        require_positive(rows, parts != UNUSED, survey.targets, survey.rows)
    if family.is_quadratic and not worded:
        _refuse_positive(asked)
        return Outcome(family, log=log)

    y = np.concatenate([block[-2].copy() for block, _ in with_parts(rows, parts)])
    used = y[parts != UNUSED]
    if family.is_joint:
        _refuse_positive(asked)
        return _several_classes(family, targets[0], used)
    is_proportion = family.has_classes and not worded and bool((used % 1).any())
    if is_proportion and len(np.unique(used)) > 2:
        _require_support(family, targets[0].name, y, parts, survey.rows)
        _require_trials(targets[0].name, survey)
        return Outcome(family, trials=True)
    if worded or family.has_classes:
        return _two_classes(family, targets[0], y, parts, asked.positive)
    _require_support(family, targets[0].name, y, parts, survey.rows)
    exposure = next((each.name for each in survey.fields if each.role == "exposure"), None)
    return Outcome(family, exposure=exposure)


def target_names(outcome: Outcome, columns: Sequence[str]) -> Sequence[str]:
    """Name what is fitted: the table's target columns, or each class of one."""
    if not outcome.members:
        return columns
    return [f"{outcome.column}={name}" for name in outcome.classes]


def _name_of_family(asked: Preparation, worded: Field | None) -> str:
    if asked.family != "auto":
        return asked.family
    if worded is None:
        return families.DEFAULT
    count = len({folded(label) for label in worded.labels})
    return families.SEVERAL_CLASSES if count > 2 else families.TWO_CLASSES


def _is_binary(rows: Iterable[Array], parts: Array, target: Field, asked: Preparation) -> bool:
    """Say whether a target of numbers has only 0s and 1s, and is to be taken for two classes."""
    is_open = asked.family == "auto" and asked.binary is True and asked.transform != "log"
    if not is_open or tuple(target.extent[::2]) != (0, 1):
        return False
    blocks = with_parts(rows, parts)
    return not any((block[-2, own != UNUSED] % 1).any() for block, own in blocks)


def _refuse_positive(asked: Preparation) -> None:
    if asked.positive is not None:
        raise InputError(
            f"{setting('data.positive')} needs a target of two classes, and for numbers "
            f"{choice('data.family', families.TWO_CLASSES)}."
        )


def _require_trials(name: str, survey: Survey) -> None:
    if not any(each.role == "weights" for each in survey.fields):
        raise InputError(
            f"The target {name!r} holds proportions. Name the column of their numbers of trials "
            f"with {choice('data.trials', 'COLUMN')}."
        )


def described(outcome: Outcome, target: str) -> Iterator[Note]:
    """Say what the model predicts, unless that is simply the target."""
    classes = list(outcome.classes)
    if outcome.trials:
        yield note("proportions", target=target)
    elif outcome.family.words.introduction:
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


def _classes(target: Field, y: Array) -> dict[str, list[float]]:
    """Return each class's stored values, in order. Texts that differ in case or spacing are one."""
    stored = np.unique(y).tolist()
    if target.labels:
        labels = {value: target.labels[int(value)] for value in stored}
        stored.sort(key=lambda value: folded(labels[value]))
    else:
        labels = {value: f"{value:.15g}" for value in stored}
    spellings: dict[str, list[float]] = {}
    for value in stored:
        spellings.setdefault(folded(labels[value]), []).append(value)
    return {min(labels[value] for value in values): values for values in spellings.values()}


def _several_classes(family: Family, target: Field, y: Array) -> Outcome:
    classes = _classes(target, y)
    if not 2 <= len(classes) <= MOST_CLASSES or len(classes) > max(len(y) / 2, 3):
        shown = listed([quoted(name) for name in classes], 4)
        raise InputError(
            f"The target {target.name!r} has {counted(len(classes), 'distinct value')} in "
            f"{len(y):,} rows ({shown}). As classes, there must be from 2 to {MOST_CLASSES}, with "
            "two rows each on average."
        )
    return Outcome(
        family, classes=list(classes), members=list(classes.values()), column=target.name
    )


def _two_classes(
    family: Family, target: Field, y: Array, parts: Array, positive: str | bool | None
) -> Outcome:
    """Find both classes. The `positive` one is 1, or else the one that sorts last."""
    classes = _classes(target, y[parts != UNUSED])
    if len(classes) != 2:
        shown = listed([quoted(name) for name in classes], 6)
        found = f"{len(classes):,} classes ({shown})" if len(classes) > 1 else f"one class, {shown}"
        raise InputError(
            f"The target {target.name!r} has {found}. With the family {family.name} it must have "
            f"exactly two. For more, use {choice('data.family', families.SEVERAL_CLASSES)}."
        )
    for name, values in classes.items():
        if not np.isin(y[parts >= 0], values).any():
            raise InputError(
                f"Every row with {quoted(name)} in {target.name!r} is a test row, which leaves one "
                f"class to fit. Lower {setting('data.test_fraction')}, or split the rows in "
                "another way."
            )
    names = list(classes)
    if positive is not None and _positive_class(target.name, names, positive) == names[0]:
        names.reverse()
    return Outcome(family, classes=names, positive=classes[names[1]])


def _positive_class(target: str, names: list[str], wanted: str | bool) -> str:
    # YAML has already turned an unquoted yes or no into a boolean.
    spellings = {True: {"true", "yes", "on", "1"}, False: {"false", "no", "off", "0"}}
    accepted = (
        spellings[wanted]
        if isinstance(wanted, bool)
        else {folded(wanted), folded(wanted).removesuffix(".0")}
    )
    for name in names:
        if folded(name) in accepted:
            return name
    raise InputError(
        f"{setting('data.positive')} is {str(wanted)!r}, and the classes of {target!r} are "
        f"{quoted(names[0])} and {quoted(names[1])}."
    )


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
