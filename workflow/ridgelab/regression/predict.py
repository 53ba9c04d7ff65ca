"""Apply a saved model to a table, read as its training table was."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ridgelab.config.schema import Dialect
from ridgelab.config.validate import dialect_conflicts, parse
from ridgelab.design.design import INTERCEPT
from ridgelab.design.linear_terms import names_at, sources_of
from ridgelab.design.terms.pair import Pair
from ridgelab.design.terms.slopes import Slopes
from ridgelab.design.terms.term import slices_of
from ridgelab.errors import InputError, Note, note
from ridgelab.numerics.rows import Array
from ridgelab.reading import delimited, folders
from ridgelab.reading.column import Column
from ridgelab.reading.columns.new_rows import NewBlock, prepared
from ridgelab.reading.formats.registry import open_source
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Ambiguities, Header, NoTableError, Request, Table
from ridgelab.regression.saved import Saved

FILE = "(file)"
"""The column of the predictions that names one of several files."""

READ = "(read) "

GROUP = "(group)"
"""The column of the predictions that has each row's group as it is written, for scoring."""

MOST_SOUGHT = 1000
"""So many of a model's columns help to find the table in a file."""


def dialect_for(saved: Saved, given: Mapping[str, Any]) -> Dialect:
    """Start from the training file's dialect, except for what the model's column names can find."""
    keys = dict(saved.about["dialect"])
    if isinstance(keys["header_row"], int):
        keys["header_row"] = "auto"
    if keys["separator"] in delimited.CHARACTERS:
        keys["separator"] = "auto"
    missing = [*keys["missing"], *given.get("missing", ())]
    dialect = parse(Dialect, keys | {"skip_bad_lines": False} | dict(given) | {"missing": missing})
    if problem := next(dialect_conflicts(dialect), None):
        raise InputError(problem)
    return dialect


def predict_files(
    saved: Saved,
    sources: list[SourceFile],
    given: Mapping[str, Any],
    id_column: str | None,
    observed: Sequence[Column] = (),
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the predictions, with their files if there are several, and the reader's notes.

    `observed` is as for `predictions`.
    """
    dialect = dialect_for(saved, given)
    frames: list[pd.DataFrame] = []
    notes: list[Note] = []
    for source in sources:
        if source.label and source.is_blank():
            continue
        try:
            blocks, said = _predict_file(saved, source, dialect, id_column, observed)
        except InputError as error:
            if not source.label:
                raise
            if not isinstance(error, NoTableError):
                raise InputError(f"In {source.label}: {error}") from None
            notes.append(note("skipped_without_columns", files=[source.label]))
            continue
        frames += [
            block.assign(**{FILE: source.label}) if source.label else block for block in blocks
        ]
        notes += [each for each in said if each not in notes]
    if not frames:
        raise InputError(f"{sources[0].path.name} has no rows to predict.")
    return pd.concat(frames, ignore_index=True), notes


def holds_inputs(saved: Saved, source: SourceFile) -> bool:
    """Say whether a file is like the training table, or a part of it, and holds no predictions.

    It is known by its columns, since it may have been moved or edited since.
    """
    dialect = dialect_for(saved, {})
    targets = saved.target_columns
    predictors = _sought(saved)
    names = [*targets, *predictors, "row", "note"]
    by_names = dialect.model_copy(update={"header_row": "auto"})
    for each in (by_names, dialect):
        request = Request(each, names, Ambiguities(source.path.name), has_model=True)
        with suppress(InputError), open_source(source, request) as table:
            header = Header(table.header)
            if {"row", "note"} <= set(header.names) and saved.outputs[0] in header.names:
                return False
            shared = sum(bool(header.matches(name)) for name in predictors)
            if any(map(header.matches, targets)) or 2 * shared >= len(predictors):
                return True
    return False


def _sought(saved: Saved) -> list[str]:
    return list(dict.fromkeys(column.name for column in saved.columns[:MOST_SOUGHT]))


def _predict_file(
    saved: Saved,
    source: SourceFile,
    dialect: Dialect,
    id_column: str | None,
    observed: Sequence[Column],
) -> tuple[list[pd.DataFrame], list[Note]]:
    names = [*_sought(saved), *(column.name for column in observed)]
    by_folders = folders.partition(source.path.absolute())
    source = replace(source, partition=tuple(pair for pair in by_folders if pair[0] in names))
    problems = Ambiguities(source.path.name)
    numbers = [
        column.name
        for column in [*saved.columns, *observed]
        if not (column.is_category or column.is_text)
    ]
    is_of_array = (saved.about.get("file") or ".npz").endswith(".npz")
    width = len(saved.about.get("inputs", saved.columns)) if is_of_array else 0
    request = Request(dialect, names, problems, has_model=True, numbers=numbers, array_width=width)
    with open_source(source, request) as table:
        if dialect.header_row == "none" and not table.types:
            table = _named_by_place(saved, table)
        blocks = list(predictions(saved, table, dialect, problems, id_column, observed=observed))
    return blocks, table.notes


def predictions(
    saved: Saved,
    table: Table,
    dialect: Dialect,
    problems: Ambiguities,
    id_column: str | None = None,
    level: float | None = None,
    observed: Sequence[Column] = (),
) -> Iterator[pd.DataFrame]:
    """Yield the predictions of each block of a table, with their intervals and notes.

    If more columns are to be `observed`, the values of those that the table has are given too, and
    those of the model's, each under READ and its label. So is any GROUP.
    """
    if table.matrix and observed:
        raise InputError("To be scored, a table needs named columns, and this one is a matrix.")
    if table.matrix:
        blocks = (saved.applied(features, level) for features in saved.features_of(table.matrix))
        frame = pd.concat(map(pd.DataFrame, blocks), ignore_index=True)
        frame.insert(0, "row", frame.index + 1)
        yield frame.assign(note="")
        return
    id_column = id_column or saved.about.get("id")
    group = saved.training.group if observed else None
    exposure_name = saved.about.get("exposure")
    columns = list(saved.columns)
    columns += [own for own in observed if Header(table.header).matches(own.name)]
    has_exposure = bool(exposure_name and Header(table.header).matches(exposure_name))
    if has_exposure:
        columns.append(Column(str(exposure_name), mean=1.0))

    for block in prepared(table, columns, [*filter(None, [id_column, group])], dialect, problems):
        exposure = np.ones(1)
        if has_exposure:
            exposure = _exposure(block, str(exposure_name), problems)
        elif exposure_name:
            for place in range(len(block.rows)):
                remark = f"per unit of {exposure_name}, which is absent"
                block.notes.setdefault(place, []).append(remark)

        found = saved.applied(saved.features(block.values), level, exposure, block.values)
        labels: dict[str, Any] = {"row": block.rows}
        if id_column in block.labels:
            is_taken = id_column in ("row", "note", *found)
            name = f"{id_column}_id" if is_taken else id_column
            labels[name] = pd.arrays.ArrowExtensionArray(block.labels[id_column])
        if group in block.labels:
            labels[GROUP] = pd.arrays.ArrowExtensionArray(block.labels[group])
        read = zip(columns, block.values, strict=True) if observed else ()
        found |= {READ + column.label: values for column, values in read}
        yield pd.DataFrame(labels | found | {"note": block.note_column()})


def _exposure(block: NewBlock, name: str, problems: Ambiguities) -> Array:
    """Return the last of a block's columns. A gap stands for one unit."""
    exposure = np.nan_to_num(block.values[-1], nan=1.0)
    if (exposure < 0).any():
        row = block.rows[(exposure < 0).argmax()]
        problems.stop(f"Column {name!r} has a negative exposure in data row {row:,}.")
    return exposure


def _named_by_place(saved: Saved, table: Table) -> Table:
    """Name the columns of a file that has no header.

    With no header, columns are known by their places, which must be the training file's.
    """
    names = saved.about.get("header", [])
    targets = set(saved.target_columns)
    for header in (names, [name for name in names if name not in targets]):
        if len(header) == len(table.header):
            return replace(table, header=header)
    raise InputError(
        f"With no header, the table must have the training table's {len(names):,} columns, "
        f"or those without the target. It has {len(table.header):,}."
    )


LIMITS = {"floor": np.maximum, "ceiling": np.minimum}
"""A part of that name, in brackets, takes back what the others would put beyond the limit."""


def parts(saved: Saved, table: Table, dialect: Dialect) -> Iterator[pd.DataFrame]:
    """Yield, for each block of a table, the parts that add up to the link of each prediction.

    A column's part is the difference from its training average, and a pair's is halved between its
    columns, unless just one of them has an order and so takes it all. The remainder has its own
    part. The intercept is what an average row gets. It holds a log model's smearing factor.
    """
    names, shares = _shares(saved)
    columns = list(saved.columns)
    exposure = saved.about.get("exposure")
    has_exposure = bool(exposure and Header(table.header).matches(exposure))
    if has_exposure:
        columns.append(Column(str(exposure), mean=1.0))

    for block in prepared(table, columns, [], dialect, Ambiguities("X")):
        features = saved.features(block.values)
        by_target = {}
        for target, (intercept, *slopes) in zip(saved.targets, saved.coefficients, strict=True):
            to_parts = sparse.diags_array(np.array(slopes)) @ shares
            found = features.T @ to_parts
            found = found.toarray() if sparse.issparse(found) else found
            frame = pd.DataFrame(found - saved.means @ to_parts, columns=names)
            frame.insert(0, INTERCEPT, intercept + saved.means @ slopes)
            for name, inside in LIMITS.items():
                if target.get(name) is not None:
                    frame[f"({name})"] = inside(target[name] - frame.sum(axis=1), 0)
            frame[INTERCEPT] += np.log(target["smearing"])
            if has_exposure:
                with np.errstate(divide="ignore"):
                    frame[exposure] = np.log(np.nan_to_num(block.values[-1], nan=1.0))
            by_target[target["name"]] = frame
        yield pd.concat(by_target, axis=1) if len(by_target) > 1 else frame


def _shares(saved: Saved) -> tuple[list[str], sparse.csr_array]:
    """Return the predictors, and each one's share of each feature."""
    names = list(dict.fromkeys(column.name for column in saved.columns))
    names += [term.name for term in saved.terms if not term.is_readable]
    places = {name: place for place, name in enumerate(names)}
    shares = sparse.lil_array((len(saved.means), len(names)))
    for term, features in zip(saved.terms, slices_of(saved.terms), strict=True):
        if isinstance(term, Slopes):
            for feature, name in enumerate(term.names, features.start):
                shares[feature, places[name]] = 1
            continue
        sources = sources_of(term, saved.columns)
        if isinstance(term, Pair) and term.order:
            sources = names_at(term.ordered_columns, saved.columns)
        for name in sources:
            shares[features, places[name]] = 1 / len(sources)
    return names, shares.tocsr()
