"""The report: the study's answers, maps, figures and findings."""

from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from ridgelab.descent.losses import is_least_squares
from ridgelab.engine.tables import Tables
from ridgelab.report import html
from ridgelab.report.answers import answers, description
from ridgelab.report.catalogue import EVIDENCE
from ridgelab.report.cautions import cautions
from ridgelab.report.maps import explored
from ridgelab.report.provenance import spelt
from ridgelab.ridge.targets import of_first

TEMPLATE = Path(__file__).with_name("page_assets") / "page.html"
CODES = ["criterion", "search", "status", "goal", "kind", "method", "mode"]
"""The columns whose values are our own codes, which a page shows in words."""

CELL = {
    "alpha": "α",
    "beta": "β",
    "status": "status",
    "epochs": "epochs",
    "backtracks": "backtracks",
    "calls": "calls",
}
SHOWN = {
    "suite_ranking": (
        "The suite's methods, on its held-out problems",
        {
            "method": "method",
            "alpha": "α",
            "beta": "β",
            "initial_step": "s",
            "solved": "solved",
            "calls": "geometric mean of calls",
            "ratio": "over L-BFGS-B's",
            "recommended": "best on the tuning half",
        },
    ),
    "tuned": (
        "Each search at its tuned settings",
        {
            "search": "search",
            "initial_step_l": "s × L",
            **CELL,
            "holdout_median_calls": "median held-out calls",
            "holdout_worst_calls": "worst",
            "trials_drawn": "trials",
            "ranked": "ranked",
        },
    ),
    "recommendation": (
        "The grid's recommended pairs, beside its winners in this one run",
        {
            "goal": "fewest",
            "kind": "pair",
            "alpha": "α",
            "beta": "β",
            "single_run": "this run",
            "median": "median replicate",
            "neighbour_median": "median neighbour",
            "win_share": "share of wins",
        },
    ),
    "search_grids": ("Every search's grid, to the tolerance", {"search": "search", **CELL}),
    "solvers": (
        "Baselines",
        {
            "method": "method",
            "status": "status",
            "epochs": "epochs",
            "objective_calls": "objective calls",
            "gradient_calls": "gradient calls",
            "hessian_products": "Hessian products",
            "calls": "all calls",
        },
    ),
    "lambda_choices": (
        "Each criterion's λ on the training rows, and its equivalent in other tools",
        {
            "criterion": "criterion",
            "selected": "used",
            "lambda": "λ",
            "at_edge": "at edge",
            "df": "df",
            "test_mse": "test MSE",
            "test_deviance": "test deviance",
            "sklearn_alpha": "scikit-learn alpha",
            "sklearn_c": "scikit-learn C",
            "glmnet_lambda": "glmnet lambda",
            "mass_lambda": "MASS lambda",
        },
    ),
    "ridge_fits": (
        "Fits at the configured λ",
        {
            "lambda": "λ",
            "df": "df",
            "train_mse": "training MSE",
            "test_mse": "test MSE",
            "loo_mse": "leave-one-out MSE",
            "gcv": "GCV",
            "deviance": "deviance",
            "test_deviance": "mean on test rows",
            "loo_deviance": "mean leaving each row out",
        },
    ),
}
"""The title and the headings of each table on the page."""


def render(
    about: dict[str, Any],
    source: str,
    tables: Tables,
    figures: list[dict[str, Any]],
    changes: dict[str, Any],
) -> str:
    """Write the page. Each of the `figures` is what `drawing.render` keeps for a page.

    `changes` has the config's keys that differ from their defaults.
    """
    figures = [figure | {"number": _number(figure["name"])} for figure in figures]
    findings = _with_figures(tables["findings"], figures)
    first = of_first(tables)
    config = about["config"]
    objective = tables["objective"].iloc[0]
    return html.render(
        TEMPLATE,
        about,
        source=source,
        is_table=bool(config["data"]["path"]),
        descent=config["descent"],
        study=tables["diagnosis"].iloc[0].to_dict(),
        objective=objective.to_dict(),
        is_quadratic=is_least_squares(tables["objective"]),
        answers=answers(tables),
        cautions=cautions(tables),
        description=description(tables),
        explored=explored(tables, config["descent"]),
        tables=[
            (title, html.tabulated(name, first[name], headings, labelled=CODES))
            for name, (title, headings) in SHOWN.items()
            if name in first
        ],
        figures=figures,
        findings=findings,
        tested_by=_tested_by(findings),
        changes=changes,
        has_sweep="sweep_descent" in tables,
        has_suite="suite_ranking" in tables,
        config=spelt(_without_folders(config)),
    )


def _number(name: str) -> str:
    """Call a figure what its file is called: 7 for 07_gradient_map, or else its whole name."""
    return str(int(name[:2])) if name[:2].isdigit() else name


def _tested_by(findings: list[dict[str, Any]]) -> dict[str, list[int]]:
    """Return, for each figure's name, the findings that it tests."""
    found: dict[str, list[int]] = {}
    for finding in findings:
        for _, name in finding["figures"] if finding["verdict"] != "not_applicable" else ():
            found.setdefault(name, []).append(finding["id"])
    return found


def _with_figures(findings: pd.DataFrame, figures: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give each finding the number and the name of the figures that test it."""
    by_prefix = {figure["name"][:2]: (figure["number"], figure["name"]) for figure in figures}
    rows = findings.to_dict("records")
    for row in rows:
        prefixes = EVIDENCE[row["id"]].split()
        row["figures"] = [by_prefix[prefix] for prefix in prefixes if prefix in by_prefix]
    return rows


def _without_folders(config: dict[str, Any]) -> dict[str, Any]:
    """Keep only the names of files, since a page is sent to other people."""
    data = dict(config["data"])
    if isinstance(data["path"], list):
        data["path"] = [PurePath(path).name for path in data["path"]]
    elif data["path"]:
        data["path"] = PurePath(data["path"]).name
    plugins = [PurePath(path).name for path in config["plugins"]]
    return config | {"plugins": plugins, "data": data}
