"""The data of the report's maps, and of the curves that a chosen cell shows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.schema import SEARCHES
from ridgelab.descent.costs import PAIR
from ridgelab.descent.losses import is_least_squares
from ridgelab.engine.tables import Tables
from ridgelab.report.html import rounded
from ridgelab.wording import label

MOST_SIDE = 201
"""A map with more cells on a side is thinned."""

MOST_SWEPT = 20_000
"""The page holds the maps of a sweep's first so many cells."""


def explored(tables: Tables, descent: dict[str, Any]) -> dict[str, Any]:
    """Return all that the page's script needs. `descent` is that section of the config."""
    maps = [*_of_the_study(tables, descent), *_of_the_sweep(tables.get("sweep_descent"))]
    # The page opens on the first map, which should have something to show.
    maps.sort(key=lambda each: not (each.get("fixed") or "converged" in each["statuses"]))

    objective = tables["objective"].iloc[0]
    problem = {
        "curvature": tables["components"].curvature,
        "gradient": tables["components"].gradient,
        "tolerance": objective.tolerance,
        "initialStep": objective.initial_step,
        "lipschitz": objective.lipschitz,
        "minStep": descent["min_step"],
        "memory": descent["memory"],
    }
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
    return {"maps": maps, "problem": problem, "stored": stored}


def _of_the_study(tables: Tables, descent: dict[str, Any]) -> Iterator[dict[str, Any]]:
    quadratic = is_least_squares(tables["objective"])
    is_own_exact = descent["arithmetic"] == "exact"

    def curves(search: str, is_exact: bool) -> str:
        """Say where a cell's curves come from, if it has any."""
        if quadratic and is_exact and search in SEARCHES:
            return "replay"
        return "stored" if search == descent["search"] else ""

    if len(atlas := tables["atlas"]):
        yield _map("Atlas, to the tolerance", atlas, curves(atlas.search.iloc[0], is_exact=True))
    for search, cells in tables["search_grids"].groupby("search", sort=False):
        is_exact = is_own_exact or search != descent["search"]
        yield _map("Grid, to the tolerance", cells, curves(search, is_exact))
    if len(fixed := tables["descent"].query("mode == 'fixed_epochs'")):
        name = f"Grid, for {descent['epochs']:,} epochs"
        yield _map(name, fixed, curves(fixed.search.iloc[0], is_own_exact)) | {"fixed": True}


def _of_the_sweep(sweep: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    if sweep is None:
        return
    keys = [name for name in sweep if "." in name]
    for values, cells in sweep.groupby(keys, sort=False, dropna=False):
        point = [
            f"{key} = {str(value).removesuffix('.0')}"
            for key, value in zip(keys, values, strict=True)
            if key != "descent.search"
        ]
        if cells.index[-1] < max(MOST_SWEPT, len(cells)):
            yield _map(", ".join(["Sweep", *point]), cells, curves="")


def _map(name: str, cells: pd.DataFrame, curves: str) -> dict[str, Any]:
    """Write each measure as a flat list, with β changing fastest."""
    search = cells.search.iloc[0]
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
        "label": label(search),
        "curves": curves,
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
