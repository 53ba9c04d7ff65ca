"""What ends a run: a few lines for the terminal, and the record of what the run was."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from ridgelab.design.design import Design
from ridgelab.errors import NOTE, WARNING, listed
from ridgelab.regression.dependence import MOST_DRIVERS
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.solvers.solver import LIKELIHOOD
from ridgelab.report import verdict
from ridgelab.report.advice import of_grid, of_sweep, of_tuning
from ridgelab.report.answers import conditioning, of_reproduction, of_the_saved_model
from ridgelab.report.catalogue import REPORT_READS
from ridgelab.report.cautions import contradictions, main_warnings
from ridgelab.report.drivers import of_driver, subject_in
from ridgelab.report.notes import sentences
from ridgelab.report.suite_words import of_suite, suite_warnings
from ridgelab.report.verdict import each_target
from ridgelab.wording import counted, joined, number, printable
from ridgelab.workflow.atomic import SIGNATURE
from ridgelab.workflow.runner import read
from ridgelab.workflow.tables import Tables, of_first, read_table

MOST_LINES = 12
MOST_TARGETS = 3

LEAST_WARNINGS = 3
"""So many lines are left for warnings, however long the answers are."""

READ = [*REPORT_READS, "sweep_descent", "suite_ranking", "columns", "importance", "terms"]
READ += ["reproduction", "suite", "drivers", "confusion"]
ARTICLE = "article.html"
REPORT = "report.html"
SUITE = "suite.html"
MODEL = "model.html"
PAGES = [MODEL, REPORT]

ROUTINE = ["random_split", "categories", "rare_levels"]
"""The codes of notes on the data that only the pages have room for."""


def summarise(results: Path, wanted: list[str], design: Path) -> str:
    """Describe those of the wanted outputs that are there.

    `design` is the file of the step that read the data, whose warnings hold for any target.
    """
    present = {path for path in wanted if (results / path).exists()}
    paths = {name: f"tables/{name}.parquet" for name in READ}
    tables = {name: read_table(results / path) for name, path in paths.items() if path in present}
    pages = [results / page for page in PAGES if page in present]
    if ARTICLE in present and REPORT not in present:
        pages.insert(0, results / ARTICLE)
    lines = list(_answers(tables, present))

    warnings = _warnings(tables, design)
    first = contradictions(tables)
    lines[:0] = [f"Warning: {text}" for text in first]
    warnings = [text for text in warnings if text not in first]
    shown = warnings
    room = max(MOST_LINES - len(lines) - 1, LEAST_WARNINGS)
    # Without a page, this is the only place where a user would see them.
    if present.intersection(PAGES) and len(warnings) > room:
        shown = warnings[: room - 1]
    lines += [f"Warning: {text}" for text in shown]
    if rest := len(warnings) - len(shown):
        lines.append(f"{rest} more warnings are at the top of {pages[-1].name}.")

    if "suite" in tables:
        lines += [f"Warning: {text}" for text in suite_warnings(tables["suite"])]
    if SUITE in present:
        pages.append(results / SUITE)

    if pages:
        lines.append(f"Open {joined(list(map(str, pages)))}")
    elif any(path.startswith("tables/") for path in present):
        lines.append(f"Tables: {results / 'tables'}")
    return "\n".join(["", *map(printable, lines)])


def _warnings(tables: Tables, design: Path) -> list[str]:
    on_reading = sentences.table(read([design], Design).notes if design.exists() else [])
    every = pd.concat([on_reading[on_reading.level == WARNING], main_warnings(tables)])
    return every.drop_duplicates(["code", "fields"]).text.tolist()


def _answers(every: Tables, present: set[str]) -> Iterator[str]:
    """Answer each question. A fit starts with how well it predicts, and a study with its data."""
    is_fit = MODEL in present and REPORT not in present
    tables = of_first(every)
    # Classes are one model, and other targets each have their own.
    is_joint = "diagnosis" in tables and family_named(tables["diagnosis"].family.iloc[0]).is_joint
    shared = every if is_joint else tables
    on_model = tables.get("model_notes", sentences.table([]))
    is_line = not verdict.has_own_penalties(on_model)
    on_data = "diagnosis" in tables and "data_notes" in tables
    if is_fit:
        yield from _on_predictions(every, is_joint)
    if on_data and not is_fit:
        yield " ".join([_on_the_split(tables), *_on_the_data(tables)])
        yield f"How ill-conditioned is it? {next(conditioning(tables))}"
    if chosen := on_model.text[on_model.code.isin(verdict.ON_THE_MODEL)].tolist():
        yield f"Which model? {' '.join(chosen)}"
    if "terms" in tables and not is_line and not is_fit:
        yield f"Which λ? {verdict.own_penalties(shared['terms'].df.sum())}"
    elif "lambda_choices" in tables and is_line:
        yield f"Which λ? {' '.join(_on_the_penalty(tables, is_fit))}"
    if on_data and is_fit:
        if is_line:
            study = tables["diagnosis"].iloc[0]
            rows = f" That is on the {counted(study.n_train, 'training row')}." * bool(study.n_test)
            yield f"How ill-conditioned is it? {next(conditioning(tables))}{rows}"
        if notes := list(_on_the_data(tables)):
            yield " ".join(notes)
    if not is_fit:
        yield from _on_predictions(every, is_joint)
    yield from on_model.text[on_model.code.isin(["try_family", "try_curves"])]
    if "tuned" in tables and "objective" in tables and (advice := list(of_tuning(tables))):
        yield f"Which line search? {' '.join(advice[:2])}"
    if "suite_ranking" in tables:
        first, *rest = of_suite(tables["suite_ranking"])
        yield f"Which method? {first}"
        yield from rest
    if "descent" in tables:
        yield f"Which (α, β)? {next(of_grid(tables))}"
    if "reproduction" in tables and ARTICLE in present and REPORT not in present:
        yield f"Is the article reproduced? {of_reproduction(tables['reproduction'])}"
    if "sweep_descent" in tables:
        yield of_sweep(tables["sweep_descent"])


def _on_the_split(tables: Tables) -> str:
    study = tables["diagnosis"].iloc[0]
    sizes = [
        counted(study.n_train, "training row"),
        counted(study.n_test, "test row"),
        counted(study.p, "feature"),
    ]
    return f"{joined(sizes)}."


def _on_the_data(tables: Tables) -> Iterator[str]:
    notes = tables["data_notes"]
    yield from notes.text[(notes.level == NOTE) & ~notes.code.isin(ROUTINE)]
    if "columns" in tables:
        categories = tables["columns"].query("role == 'predictor' and kind == 'category'")
        if names := [repr(name) for name in categories.column]:
            yield f"Encoded as categories: {listed(names, 3)}."


def _on_the_penalty(tables: Tables, is_fit: bool) -> Iterator[str]:
    """Give the study's own λ and then the saved model's, or after a fit only the second."""
    choices = tables["lambda_choices"]
    selected = verdict.selected_of(choices)
    final = selected["lambda"]
    if "scores" in tables and len(tables["scores"]):
        final = tables["scores"]["lambda"].iloc[0]
    is_another = final != selected["lambda"]
    if "scores" in tables and (selected.criterion == LIKELIHOOD or (is_fit and is_another)):
        yield f"λ = {number(final)}."
        return
    tools = None
    if "diagnosis" in tables:
        tools = family_named(tables["diagnosis"].family.iloc[0]).other_tools
    yield verdict.chosen_penalty(choices)
    yield from verdict.penalty_elsewhere(choices, tools)
    if is_another:
        yield of_the_saved_model(selected.criterion, final)


def _on_predictions(every: Tables, is_joint: bool) -> Iterator[str]:
    if "scores" in every:
        yield from _on_the_scores(every["scores"])
    if not {"drivers", "confusion", "columns", "diagnosis"} <= set(every) or every["drivers"].empty:
        return
    drivers = every["drivers"] if is_joint else of_first(every)["drivers"]
    if is_joint:  # whose columns are named by the class that they move the most
        drivers = drivers.iloc[
            (drivers.mean_to - drivers.mean_from).abs().fillna(0).argsort()[::-1]
        ]
    first, *others = drivers.drop_duplicates("column")[:MOST_DRIVERS].itertuples()
    target = getattr(first, "target", every["diagnosis"].target.iloc[0])
    text = of_driver(first, subject_in(every, target))
    then = f" Then {joined([repr(each.column) for each in others])}." if others else ""
    yield f"What matters most? {first.column!r}{text and ': ' + text}.{then}"


def _on_the_scores(scores: pd.DataFrame) -> Iterator[str]:
    """Give a line to each of a few targets, or to the first of many."""
    targets = each_target(scores)
    if len(targets) > MOST_TARGETS:
        targets = targets[:1]
    for target, rows in targets:
        name = f" {target!r}" if target else ""
        yield f"How well does it predict{name}? {verdict.in_brief(rows)}"


def spelt(config: dict[str, Any]) -> str:
    """Write a config as YAML, in its own order."""
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False, default_flow_style=None)


def files(about: dict[str, Any], step_keys: dict[str, str]) -> dict[str, str]:
    """Return the text of provenance.json and of resolved_config.yaml."""
    described = {"creator": SIGNATURE, **about, "keys": step_keys}
    return {
        "provenance": json.dumps(described, indent=2, ensure_ascii=False),
        "resolved_config": f"# {SIGNATURE}. --configfile repeats it.\n{spelt(about['config'])}",
    }
