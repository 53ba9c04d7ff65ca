"""The report: the study's answers, maps, figures and findings."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.schema import DIRECTIONS
from ridgelab.descent.tables import PAIR, is_least_squares
from ridgelab.report import html, suite_page
from ridgelab.report.answers import answers, description
from ridgelab.report.article_page import published
from ridgelab.report.catalogue import ARTICLE_FIGURES, EVIDENCE
from ridgelab.report.cautions import cautions
from ridgelab.report.html import rounded
from ridgelab.report.summary import spelt
from ridgelab.wording import direction_label, joined, label, method_label, number
from ridgelab.workflow.tables import Tables, of_first

MOST_SIDE = 201
"""A map with more cells on a side is thinned."""

MOST_SWEPT = 20_000
"""The page holds the maps of a sweep's first so many cells."""


def explored(tables: Tables, descent: dict[str, Any]) -> dict[str, Any]:
    """Return all that the page's script needs. `descent` is that section of the config."""
    objective = tables["objective"].iloc[0]
    constants = objective[["lambda", "initial_step", "lipschitz"]].to_dict()
    maps = [_about(constants) | each for each in _of_the_study(tables, descent)]
    swept = list(_of_the_sweep(tables.get("sweep_descent")))
    maps += swept
    # The page opens on the first map, which should have something to show.
    maps.sort(key=lambda each: not (each.get("fixed") or "converged" in each["statuses"]))

    stored = [
        {
            "alpha": alpha,
            "beta": beta,
            "epoch": rows.epoch,
            "grad_norm": rounded(rows.grad_norm),
            "gap": rounded(rows.gap),
            "step": rounded(rows.step),
        }
        for (alpha, beta), rows in tables["cell_histories"].groupby(PAIR)
    ]
    return {
        "maps": maps,
        "lipschitz": objective.lipschitz,
        "stored": stored,
        "absent": list(_absent(tables, len(swept))),
    }


def _about(constants: Any) -> dict[str, Any]:
    """Describe a map by the constants of its own objective."""
    names = {"lambda": "λ", "initial_step": "s", "lipschitz": "L"}
    known = [
        f"{text} = {number(constants[name])}"
        for name, text in names.items()
        if pd.notna(constants[name])
    ]
    return {"about": f"This map has {joined(known)}."}


def _absent(tables: Tables, swept: int) -> Iterator[str]:
    """Say why a search, or a point of the sweep, has no map."""
    unmapped = tables["tuned"].search[~tables["tuned"].search.isin(tables["search_grids"].search)]
    if len(unmapped):
        names = joined([label(name) for name in unmapped])
        yield (
            f"There is no map of {names}, since plug-ins, and searches with "
            "no compiled loop for this objective, are mapped only as descent.search."
        )
    if "sweep_descent" in tables:
        sweep = tables["sweep_descent"]
        points = len(sweep[[name for name in sweep if "." in name]].drop_duplicates())
        if points > swept:
            yield f"The page has room for the maps of {swept:,} of the sweep's {points:,} points."


def _of_the_study(tables: Tables, descent: dict[str, Any]) -> Iterator[dict[str, Any]]:
    def has_curves(cells: pd.DataFrame) -> bool:
        """Say whether some cells are of the configured search, whose histories are stored."""
        return bool(cells.search.iloc[0] == descent["search"])

    if len(atlas := tables["atlas"]):
        yield _map("Atlas, to the tolerance", atlas, has_curves(atlas))
    for _, cells in tables["search_grids"].groupby("search", sort=False):
        yield _map("Grid, to the tolerance", cells, has_curves(cells))
    if len(fixed := tables["descent"].query("mode == 'fixed_epochs'")):
        name = f"Grid, for {descent['epochs']:,} epochs"
        yield _map(name, fixed, has_curves(fixed)) | {"fixed": True}
    if len(near := tables["tuned_map"]):
        best = tables["tuned"].query("recommended").iloc[0]
        constants = tables["objective"].iloc[0].to_dict() | {"initial_step": best.initial_step}
        marked = _about(constants) | {"recommended": [best.alpha, best.beta]}
        yield _map("Around the recommended setting", near, has_curves=False) | marked


def _of_the_sweep(sweep: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    if sweep is None:
        return
    keys = [name for name in sweep if "." in name]
    for values, cells in sweep.groupby(keys, sort=False, dropna=False):
        point = [
            f"{key} = {str(value).removesuffix('.0')}"
            for key, value in zip(keys, values, strict=True)
            if key not in ("descent.search", "descent.direction")
        ]
        if cells.index[-1] < max(MOST_SWEPT, len(cells)):
            yield (
                _map(", ".join(["Sweep", *point]), cells, has_curves=False)
                | _about(cells.iloc[0])
                | {"swept": True}
            )


def _map(name: str, cells: pd.DataFrame, has_curves: bool) -> dict[str, Any]:
    """Write each measure as a flat list, with β changing fastest."""
    search = cells.search.iloc[0]
    direction = cells.direction.iloc[0]
    alphas = np.unique(cells.alpha)
    betas = np.unique(cells.beta)
    every = math.ceil(max(len(alphas), len(betas)) / MOST_SIDE)
    alphas = alphas[::every]
    betas = betas[::every]
    cells = cells.set_index(PAIR).loc[pd.MultiIndex.from_product([alphas, betas])]
    codes, statuses = pd.factorize(cells.status)
    found = {
        "name": name,
        "search": search,
        "direction": direction,
        "method": search if direction == DIRECTIONS[0] else f"{direction} {search}",
        "label": method_label(direction, search),
        "hasCurves": has_curves,
        "alphas": alphas,
        "betas": betas,
        "every": every,
        "status": codes,
        "statuses": list(statuses),
        "epochs": cells.epochs,
        "backtracks": cells.backtracks,
        "calls": cells.calls,
    }
    if "grad_norm" in cells:
        found["grad_norm"] = rounded(cells.grad_norm)
    return found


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
    "suite_ranking": ("The suite's methods, on its held-out problems", suite_page.RANKING),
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
    figures = [figure | _place_of(figure["name"], tables) for figure in figures]
    findings = _with_figures(tables["findings"], figures)
    first = of_first(tables)
    config = about["config"]
    objective = tables["objective"].iloc[0]
    return html.render(
        TEMPLATE,
        about,
        source=source,
        is_table=bool(config["data"]["path"]),
        has_article=not (config["data"]["path"] or config["data"]["problem"]["name"]),
        descent=config["descent"],
        direction=direction_label(config["descent"]["direction"]),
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


def _place_of(name: str, tables: Tables) -> dict[str, Any]:
    """Number a figure as its file is, and give any values that the article publishes with it."""
    if name not in ARTICLE_FIGURES:
        return {
            "number": str(int(name[:2])) if name[:2].isdigit() else name,
            "mark": "",
            "values": [],
        }
    own = int(name[:2])
    values = published(tables["reproduction"], [own]) if "reproduction" in tables else []
    return {"number": str(own), "mark": "in the article", "values": values}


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
