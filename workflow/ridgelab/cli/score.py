"""`ridgelab score`: set a model's errors on later rows beside those that its training promised."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ridgelab.cli.predict import Flags, find_table
from ridgelab.errors import InputError
from ridgelab.regression.predict import GROUP, READ, predict_files
from ridgelab.regression.saved import Saved
from ridgelab.report import later_scores
from ridgelab.report.notes.sentences import sentence
from ridgelab.use.files import check_output, write
from ridgelab.use.scoring import Later, observed_columns, scores
from ridgelab.wording import counted, paragraph, speaking


def score(
    model: Path, table: Path, by: str | None, output: Path | None, spelling: Mapping[str, Any]
) -> str:
    """Score the model, write any `output`, and return what there is to say."""
    with speaking(Flags()):
        saved = Saved.at(model)
        found = find_table(table, model)
        if output:
            check_output(output, found.shards, saved)
        frame, notes = predict_files(saved, found.shards, spelling, by, observed_columns(saved))
        said = [sentence(note) for note in [*found.notes, *notes]]
    groups = None
    if by:
        groups = frame.get(f"{by}_id" if by in ("row", "note", *saved.outputs) else by)
        if groups is None:
            raise InputError(f"--by: {table.name} has no column {by!r}.")
    every = [Later.of(saved, target, frame) for target in range(len(saved.target_columns))]
    scored = scores(every, groups)

    said = [*_on_the_rows(every[0], frame, table), *said]
    if any(source.sha256 == saved.about.get("data_hash") for source in found.shards):
        said.append("This is the table that the model was fitted on, so its scores flatter it.")
    parts = [paragraph(" ".join(said)), *_findings(every, scored, by)]
    if output:
        write(scored, output)
        parts.append(f"Wrote every measure to {output}.")
    return "\n\n".join(filter(None, parts))


def _on_the_rows(later: Later, frame: pd.DataFrame, table: Path) -> Iterator[str]:
    yield f"Scored {counted(len(later.frame), 'row')} of {table.name}."
    if left_out := len(frame) - len(later.frame):
        yield f"{left_out:,} more had no target, no weight or no prediction."
    saved = later.saved
    if saved.training.group and GROUP not in frame:
        yield f"It lacks the groups {saved.training.group!r}, so its rows are taken as independent."
    names = [each.name for each in saved.training.observed.get("weights", [])]
    if (exposure := saved.about.get("exposure")) and READ + exposure not in frame:
        raise InputError(f"To be scored, the table needs the exposure {exposure!r}, and lacks it.")
    for name in names:
        is_given = READ + name in frame
        yield f"They are weighted by {name!r}." if is_given else f"It lacks the weights {name!r}."


def _findings(every: list[Later], scored: pd.DataFrame, by: str | None) -> Iterator[str]:
    labels = scored.reindex(columns=["target", "group", "threshold", "column"])
    is_overall = labels.drop(columns="target").isna().all(axis=1)
    for later in every:
        own = scored[is_overall & (labels.target.isna() | (labels.target == later.name))]
        yield paragraph(" ".join(later_scores.of_target(later, own)))
    yield paragraph(later_scores.of_drift(scored[labels.column.notna()]))
    if labels.threshold.notna().any():
        yield later_scores.of_thresholds(scored[labels.threshold.notna()])
    if by:
        yield later_scores.of_groups(scored[labels.group.notna()], by)
