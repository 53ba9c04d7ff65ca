"""The few lines that end a run."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

from ridgelab.report.answers import answers, description
from ridgelab.report.cautions import cautions
from ridgelab.storage.published import read_table

READ = ["diagnosis", "data_notes", "lambda_choices", "ridge_fits", "model_scores", "descent"]
READ += ["roundoff", "atlas", "replicates", "recommendation", "solvers"]


def summarise(results: Path, files: Mapping[str, Path], about_data: list[str]) -> str:
    """Describe whichever outputs are current. The warnings `about_data` hold for any target."""
    tables = {name: read_table(files[name]) for name in READ if name in files}
    paragraphs = [description(tables)] if "diagnosis" in tables else []
    paragraphs += [f"{question} {' '.join(said)}" for question, said in answers(tables).items()]
    paragraphs += [f"Warning: {text}" for text in dict.fromkeys(about_data + cautions(tables))]
    wrapped = [
        textwrap.fill(_printable(text), 100, subsequent_indent="  ", break_on_hyphens=False)
        for text in paragraphs
    ]
    places = [f"Tables:  {results / 'tables'}"]
    if "report" in files:
        places += [f"Figures: {results / 'figures'}", f"Report:  {files['report']}"]
    return "\n".join(["", *wrapped, "", *places, ""])


def _printable(text: str) -> str:
    """A column's name must not reach the terminal as a control sequence."""
    return "".join(character if character.isprintable() else " " for character in text)
