"""Write a model so that it runs without ridgelab, or say why it cannot be written so."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from ridgelab.design.terms.remainder import Remainder
from ridgelab.errors import InputError, listed, quoted
from ridgelab.reading.columns import dates, zones
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.saved import Saved
from ridgelab.use.files import FORMULA, check_output, write
from ridgelab.use.rating import OF_TIMES, rating_table
from ridgelab.use.sql import query
from ridgelab.use.sql_columns import READINGS, TABLE
from ridgelab.workflow.atomic import write_file

ALIASES = {"postgresql": "postgres", "sqlite3": "sqlite"}

MOST_COLUMNS = 800
"""A query has two values for each, and PostgreSQL allows 1,664."""

MOST_FEATURES = 50_000


def export(saved: Saved, path: Path, to: str, dialect: str, id_column: str | None = None) -> str:
    """Write a query or a rating table, and return what its user should know."""
    dialect = ALIASES.get(dialect.lower(), dialect.lower())
    if to not in ("sql", "table"):
        raise InputError(f"A model is exported to 'sql' or to 'table', and not to {to!r}.")
    if dialect not in READINGS:
        raise InputError(f"The dialect must be one of {', '.join(READINGS)}; got {dialect!r}.")
    _require_plain_terms(saved)
    if to == "table":
        check_output(path, [], saved)
        table, statement = rating_table(saved)
        write(table, path)
        wrote = f"Wrote a rating table of {len(table):,} rows to {path}."
        return " ".join([wrote, *_on_the_table(saved, path), statement])
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".sql"):
        raise InputError(f"{path} exists, and only a file that ends in .sql is replaced.")
    if dialect != "postgres":
        _require_distinct_names(saved, dialect)
    text = query(saved, dialect, id_column)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, text)
    wrote = f"Wrote a query for {dialect} to {path}. It predicts each row of the table {TABLE}."
    return " ".join([wrote, *_on_the_types(saved)])


def _on_the_table(saved: Saved, path: Path) -> Iterator[str]:
    if any(column.is_time for column in saved.columns):
        yield f"{OF_TIMES} The error below is for the times that training had."
    labels = (text for own in saved.columns for text in [own.name, *(own.levels or ())])
    if path.suffix.lower() in (".csv", ".tsv") and (
        like := next(filter(FORMULA.match, labels), "")
    ):
        yield (
            f"A text such as {quoted(like)} has an apostrophe before it, so that no spreadsheet "
            "calculates it. Take that off before you join on it, or write xlsx or Parquet."
        )


def _require_distinct_names(saved: Saved, dialect: str) -> None:
    seen: dict[str, str] = {}
    for name in (column.name for column in saved.columns):
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise InputError(
                f"The columns {quoted(other)} and {quoted(name)} differ only in case, which "
                f"{dialect} cannot tell apart. Rename one, and fit again."
            )


def _require_plain_terms(saved: Saved) -> None:
    if len(saved.columns) > MOST_COLUMNS or len(saved.means) > MOST_FEATURES + _words(saved):
        raise InputError(
            f"A model is exported with at most {MOST_COLUMNS} columns and "
            f"{MOST_FEATURES:,} features."
        )
    used = [saved.columns[place] for place in sorted({at for t in saved.terms for at in t.columns})]
    texts = [column.name for column in used if column.is_text]
    hidden = [column.name for column in used if column.is_digested]
    obstacles = [f"the text in {quoted(name)}" for name in texts]
    obstacles += [f"the IDs in {quoted(name)}, of which it holds only digests" for name in hidden]
    obstacles += ["a remainder" for term in saved.terms if isinstance(term, Remainder)]
    if not obstacles:
        return
    flags = [word for name in [*texts, *hidden] for word in ("--drop", name)]
    raise InputError(
        f"The model cannot be exported, since it uses {listed(obstacles, 5)}. "
        + _refit(saved, flags)
    )


def _words(saved: Saved) -> int:
    return sum(term.width for term in saved.terms if saved.columns[term.columns[0]].is_text)


def _refit(saved: Saved, flags: list[str]) -> str:
    """Say how to fit a model on the same scale, which cannot have a remainder."""
    about = saved.about
    if not about.get("file"):
        return (
            "Fit it again with effects='pairs'" + ", and without those columns" * bool(flags) + "."
        )
    words = ["ridgelab", "fit", about["file"]]
    words += [word for name in saved.target_columns for word in ("--target", name)]
    words += [*flags, "--effects", "pairs"]
    classes = about.get("classes") or []
    if about.get("log"):
        words += ["--transform", "log"]
    elif saved.family.name != DEFAULT and not classes:
        words += ["--family", saved.family.name]
    words += ["--positive", classes[1]] if len(classes) == 2 else []
    words += ["--exposure", about["exposure"]] if about.get("exposure") else []
    return (
        "Fit one without, from the table's folder and with any other options that you gave:\n  "
        + shlex.join(words)
    )


def _on_the_types(saved: Saved) -> Iterator[str]:
    """Name the columns that the database must hold in another form than the training file did."""
    columns = {column.name: column for column in saved.columns}.values()
    timed = (dates.DURATION, dates.ELAPSED)
    written = [c for c in columns if not c.part and (c.unit or c.spelling == ",")]
    needs = {
        "plain numbers": [c for c in written if c.unit != "%"],
        "fractions, such as 0.05 for 5%": [c for c in written if c.unit == "%"],
        "seconds": [c for c in columns if c.spelling in timed],
        "dates or times, or ISO text": [c for c in columns if c.part and c.spelling not in timed],
    }
    for what, own in needs.items():
        if own:
            yield f"{listed([quoted(column.name) for column in own], 6)} must hold {what}."
    for column in columns:
        if column.zone and column.zone != zones.LOCAL:
            yield f"{quoted(column.name)} must be the clock in {column.zone}, with no zone."
