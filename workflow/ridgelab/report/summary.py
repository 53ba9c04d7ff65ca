"""The few lines that end a run: the answers, the warnings, and what to open."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ridgelab.data.design import Design
from ridgelab.engine.runner import read
from ridgelab.engine.tables import Tables, read_table
from ridgelab.errors import listed
from ridgelab.notes import WARNING
from ridgelab.report.advice import of_grid, of_tuning
from ridgelab.report.answers import conditioning
from ridgelab.report.catalogue import REPORT_READS
from ridgelab.report.cautions import OTHERS, cautions
from ridgelab.report.notes.sentences import sentence
from ridgelab.report.verdict import in_brief, of_penalty
from ridgelab.ridge.targets import of_first
from ridgelab.wording import counted, joined, number, printable

MOST_LINES, MOST_TARGETS = 12, 3
READ = [*REPORT_READS, "sweep_descent", "columns"]


def summarise(results: Path, wanted: list[str], design: Path) -> str:
    """Describe the outputs that are there. The warnings about the data hold for any target."""
    files = {path: results / path for path in wanted if (results / path).exists()}
    tables = {n: read_table(files[p]) for n in READ if (p := f"tables/{n}.parquet") in files}
    notes = read([design], Design).notes if design.exists() else []
    about_data = [sentence(note) for note in notes if note.level == WARNING]
    warnings = [text for text in dict.fromkeys(about_data + cautions(tables)) if OTHERS not in text]
    lines, pages = (
        list(_answers(tables)),
        [files[p] for p in ("model.html", "report.html") if p in files],
    )
    # Without a page, this is the only place where a user would see them.
    room = max(MOST_LINES - len(lines) - 1, 3) if pages else len(warnings)
    shown = warnings if len(warnings) <= room else warnings[: room - 1]
    lines += [f"Warning: {text}" for text in shown]
    if rest := len(warnings) - len(shown):
        lines.append(f"{rest} more warnings are at the top of {pages[-1].name}.")
    places = " and ".join(map(str, pages))
    lines.append(f"Open {places}" if pages else f"Tables: {results / 'tables'}")
    return "\n".join(["", *map(printable, lines)])


def _answers(every: Tables) -> Iterator[str]:
    tables = of_first(every)
    if {"diagnosis", "data_notes"} <= set(tables):
        study, notes = tables["diagnosis"].iloc[0], tables["data_notes"]
        counts = {"training row": study.n_train, "test row": study.n_test, "feature": study.p}
        size = f"{joined([counted(count, thing) for thing, count in counts.items()])}."
        routine = ("Rows were split at random.", "Encoded as", "Levels with")
        unusual = notes.text[(notes.level == "note") & ~notes.text.str.startswith(routine)]
        yield " ".join([size, *unusual, *_encoded(tables.get("columns"))])
        yield f"How ill-conditioned is it? {next(conditioning(tables))}"
    if "lambda_choices" in tables:
        first, *others = of_penalty(tables["lambda_choices"])
        said = [first, *(text for text in others if "glmnet" in text)]
        trained = tables["lambda_choices"].query("selected")["lambda"].item()
        final = tables["scores"]["lambda"][:1] if "scores" in tables else []
        if again := [f"On all rows, λ = {number(lam)}." for lam in final if lam != trained]:
            said = [f"On the training rows, {first}", *said[1:], *again]
        yield " ".join(["Which λ?", *said])
    if (scores := every.get("scores")) is not None and len(scores):
        targets = (
            [rows for _, rows in scores.groupby("target", sort=False)]
            if "target" in scores
            else [scores]
        )
        for rows in targets[: MOST_TARGETS if len(targets) <= MOST_TARGETS else 1]:
            name = f" {rows.target.iloc[0]!r}" if "target" in rows else ""
            yield f"How well does it predict{name}? {in_brief(rows)}"
    if "model_notes" in tables:
        yield from (text for text in tables["model_notes"].text if "--family" in text)
    if {"tuned", "objective"} <= set(tables):
        yield from [f"Which line search? {text}" for text in of_tuning(tables)][:1]
    if "descent" in tables:
        yield f"Which (α, β)? {next(of_grid(tables))}"
    if "sweep_descent" in tables:
        yield _swept(tables["sweep_descent"])


def _encoded(columns: pd.DataFrame | None) -> list[str]:
    used = (
        []
        if columns is None
        else columns.query("role == 'predictor' and kind == 'category'").column
    )
    return [f"Encoded as categories: {listed(list(map(repr, used)), 3)}."] * bool(len(used))


def _swept(cells: pd.DataFrame) -> str:
    keys = [name for name in cells if "." in name]
    return (
        f"Swept {len(cells[keys].drop_duplicates()):,} points of {', '.join(keys)}: "
        f"{(cells.status == 'converged').sum():,} of their {len(cells):,} cells reach the "
        "tolerance."
    )
