"""The report: one HTML file that needs nothing else."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from ridgelab.report.answers import answers, description
from ridgelab.report.cautions import cautions
from ridgelab.storage.atomic import SIGNATURE, write_text
from ridgelab.storage.publication import Publication
from ridgelab.storage.published import read_table
from ridgelab.wording import label, number

ASSETS = Path(__file__).with_name("page_assets")
MOST_COEFFICIENTS = 500


def render(
    about: dict[str, Any], tables: dict[str, pd.DataFrame], figures: list[dict[str, Any]]
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "label": label}
    shown = ("lambda_choices", "ridge_fits", "model", "recommendation", "solvers", "findings")
    source = about["config"]["data"]["path"]
    return templates.get_template("page.html").render(
        signature=SIGNATURE,
        source=source and Path(source).name,
        study=tables["diagnosis"].iloc[0].to_dict(),
        objective=tables["objective"].iloc[0].to_dict(),
        answers=answers(tables),
        cautions=cautions(tables),
        description=description(tables),
        rows={name: tables[name].head(MOST_COEFFICIENTS).to_dict("records") for name in shown},
        more_coefficients=len(tables["model"]) > MOST_COEFFICIENTS,
        figures=figures,
        about=about,
        config=yaml.safe_dump(
            about["config"], allow_unicode=True, sort_keys=False, default_flow_style=None
        ),
    )


def publish(write: Callable[..., str], job: Publication) -> None:
    tables = {
        name: read_table(path) for name, path in job.reads.items() if path.suffix == ".parquet"
    }
    figures = [
        json.loads(job.reads[f"{path.stem}.json"].read_text(encoding="utf-8"))
        | {"name": path.stem, "image": base64.b64encode(path.read_bytes()).decode()}
        for path in job.reads.values()
        if path.suffix == ".svg"
    ]
    write_text(job.outputs["report"], write(**job.arguments, tables=tables, figures=figures))
