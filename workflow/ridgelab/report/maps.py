"""The data of the report's maps, and of the curves that a chosen cell shows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.schema import DIRECTIONS, SEARCHES
from ridgelab.descent.costs import PAIR
from ridgelab.descent.losses import is_least_squares
from ridgelab.engine.tables import Tables
from ridgelab.report.html import rounded
from ridgelab.wording import joined, label, method_label, number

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

    problem = {
        "curvature": tables["components"].curvature,
        "gradient": tables["components"].gradient,
        "tolerance": objective.tolerance,
        "initialStep": objective.initial_step,
        "lipschitz": objective.lipschitz,
        "minStep": descent["min_step"],
        "memory": descent["memory"],
        "momentum": descent["momentum"],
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
    return {
        "maps": maps,
        "problem": problem,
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
    return {"about": f"This map has {joined(known)}.", "initialStep": constants["initial_step"]}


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
    quadratic = is_least_squares(tables["objective"])
    is_own_exact = descent["arithmetic"] == "exact"

    def curves(search: str, is_exact: bool) -> str:
        """Say where a cell's curves come from, if it has any."""
        is_built_in = search in SEARCHES and descent["direction"] in DIRECTIONS
        if quadratic and is_exact and is_built_in and descent["stop"] == "gradient":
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
    if len(near := tables["tuned_map"]):
        best = tables["tuned"].query("recommended").iloc[0]
        constants = tables["objective"].iloc[0].to_dict() | {"initial_step": best.initial_step}
        source = "replay" if curves(best.search, is_exact=True) == "replay" else ""
        marked = _about(constants) | {"recommended": [best.alpha, best.beta]}
        yield _map("Around the recommended setting", near, source) | marked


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
                _map(", ".join(["Sweep", *point]), cells, curves="")
                | _about(cells.iloc[0])
                | {"swept": True}
            )


def _map(name: str, cells: pd.DataFrame, curves: str) -> dict[str, Any]:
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
