"""The model page's charts of one target, as Plotly's data and layout."""

import math
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ridgelab.regression.families.family import Family
from ridgelab.report.html import rounded
from ridgelab.wording import counted, distinct, label, number, printable, short

Json: TypeAlias = dict[str, Any]

MOST_POINTS = 2000
MOST_BARS = 20
MOST_NAMED = 8
MOST_PATHS = 40
MOST_COUNTED = 12

ALWAYS_SHOWN = 20
"""So many of the worst rows are drawn, however the rest are thinned."""

GREY = "#8a93a0"
LOG = {"type": "log", "exponentformat": "power"}
FULL_HEIGHT = {"yref": "paper", "y0": 0, "y1": 1}


@dataclass(frozen=True)
class Plot:
    """A chart with its words. `spec` is what Plotly draws, and `height` is in pixels."""

    title: str
    caption: str
    spec: Json
    height: int = 340


def axis(title: str, **settings: Any) -> Json:
    """Return an axis with a title."""
    return {"title": {"text": title}, **settings}


def spec_of(traces: list[Json], x: Json, y: Json, **layout: Any) -> Json:
    """Return what Plotly draws."""
    defaults = {"xaxis": x, "yaxis": y, "showlegend": len(traces) > 1}
    return {"data": traces, "layout": defaults | layout}


def plain(text: str) -> str:
    """Escape a user's text, since Plotly reads tags and entities in its labels."""
    return escape(printable(text), quote=False)


def _marker(lam: float) -> list[Json]:
    """Return a line at λ, if a logarithmic axis can show it."""
    if lam <= 0:
        return []
    return [{"type": "line", "x0": lam, "x1": lam, **FULL_HEIGHT}]


def _diagonal(low: float, high: float) -> list[Json]:
    return [{"type": "line", "x0": low, "x1": high, "y0": low, "y1": high}]


def coefficients(effects: pd.DataFrame, unit: str) -> Plot:
    """Show the first of the `effects`, which are the largest, with their intervals."""
    every = effects.dropna(subset="standardised")
    top = every.head(MOST_BARS)
    places = np.arange(len(top))
    points = {
        "x": rounded(top.standardised),
        "y": places,
        "error_x": {
            "array": rounded(top.high - top.standardised),
            "arrayminus": rounded(top.standardised - top.low),
            "width": 0,
            "thickness": 2,
        },
        "mode": "markers",
        "hovertext": [
            f"{plain(row.feature)}<br>{number(row.standardised)}" for row in top.itertuples()
        ],
        "hoverinfo": "text",
        "marker": {"size": 8},
    }
    names = axis(
        "",
        tickvals=places,
        ticktext=[plain(name) for name in distinct(top.feature.tolist(), 30)],
        range=[len(top) - 0.5, -0.5],
        zeroline=False,
    )
    spec = spec_of([points], axis("standardised coefficient", rangemode="tozero"), names)

    title = "Effects, with their intervals" if top.low.notna().any() else "Effects"
    caption = f"The change in {unit} when a feature rises by one standard deviation."
    if len(top) < len(every):
        caption += f" These are the {len(top)} largest of {len(every):,}."
    return Plot(title, caption, spec, height=max(110 + 20 * len(top), 220))


def _moving(path: pd.DataFrame, lam: float) -> pd.DataFrame:
    """Leave out the ends of the search, where the fit no longer changes."""
    lambdas = path["lambda"]
    inside = lambdas[path.df.between(path.df.min() + 0.02, path.df.max() - 0.02)].tolist()
    if not inside:
        return path
    if lam > 0:
        inside.append(lam)
    return path[lambdas.between(min(inside) / 3, max(inside) * 3)]


def paths(trace: pd.DataFrame, effects: pd.DataFrame, path: pd.DataFrame, lam: float) -> Plot:
    """Show how the largest effects shrink as λ grows."""
    top = effects[effects.feature.isin(trace.feature.unique())].head(MOST_PATHS)
    is_moving = trace["lambda"].isin(_moving(path, lam)["lambda"])
    kept = trace[is_moving & trace.feature.isin(top.feature)]
    weights = kept.pivot(index="lambda", columns="feature", values="weight")
    lines = _path_lines(top, weights) if len(weights) else []

    x = axis("λ", **LOG)
    y = axis("standardised coefficient")
    reach = 2.5 * float(top.standardised.abs().max())
    highest = max((abs(value) for line in lines for value in line["y"]), default=0)
    if 0 < 4 * reach < highest:  # wild weights at small λ would flatten the rest
        least = max(lam / 1000, weights.index.min())
        x["range"] = np.log10([least, weights.index.max()])
        y["range"] = [-reach, reach]

    caption = f"How the {len(top)} largest effects shrink as the penalty grows."
    if lam > 0:
        caption += " The dotted line is our λ."
    return Plot(
        "Their paths over λ", caption, spec_of(lines, x, y, shapes=_marker(lam)), height=440
    )


def _path_lines(top: pd.DataFrame, weights: pd.DataFrame) -> list[Json]:
    names = distinct(top.feature.tolist(), 24)
    lines = []
    for place, row in enumerate(top.itertuples()):
        line: Json = {
            "x": rounded(weights.index),
            "y": rounded(weights[row.feature] * row.deviation / row.scale),
            "name": plain(names[place]),
            "mode": "lines",
            "hoverlabel": {"namelength": -1},
        }
        if place >= MOST_NAMED:
            line |= {"line": {"color": GREY, "width": 0.6}, "showlegend": False}
        lines.append(line)
    return lines


def penalty(path: pd.DataFrame, chosen: pd.Series, log: bool) -> Plot:
    """Show the error out of sample against λ. With `log`, the logarithm was fitted."""
    lam = float(chosen["lambda"])
    path = _moving(path, lam)
    lambdas = path["lambda"]
    if "loo_deviance" in path:
        measure = "mean deviance"
        curves = {"loo": path.loo_deviance, "kfold": path.kfold_deviance}
    else:
        measure = "RMSE of the logarithm" if log else "RMSE"
        curves = {"loo": np.sqrt(path.loo_mse), "kfold": np.sqrt(path.kfold_mse)}
    lines: list[Json] = [
        {"x": rounded(lambdas), "y": rounded(curve), "name": label(name), "mode": "lines"}
        for name, curve in curves.items()
        if curve.notna().any()
    ]

    shapes = _marker(lam)
    caption = "Error on rows that the fit has not seen."
    if pd.notna(chosen.lambda_low):
        low, high = np.clip([chosen.lambda_low, chosen.lambda_high], lambdas.min(), lambdas.max())
        shading = {"fillcolor": GREY, "opacity": 0.2, "line": {"width": 0}}
        shapes.append({"type": "rect", "x0": low, "x1": high, **FULL_HEIGHT, **shading})
        caption += " In the shaded band, λ does about as well as the best."

    y = axis(measure)
    values = [value for line in lines for value in line["y"] if math.isfinite(value)]
    ceiling = 1.3 * max((line["y"][-1] for line in lines), default=0)
    if 0 < ceiling < max(values, default=0):  # huge errors at small λ would flatten the rest
        y["range"] = [0.9 * min(values), ceiling]
    spec = spec_of(lines, axis("λ", **LOG), y, shapes=shapes, showlegend=True)
    return Plot("Error against λ", caption, spec)


def errors(
    residuals: pd.DataFrame,
    confusion: pd.DataFrame,
    family: Family,
    most: int = MOST_POINTS,
    log: bool = False,
) -> list[Plot]:
    """Show each row's prediction out of sample, in about `most` points at most."""
    rows = residuals.dropna(subset="predicted")
    if rows.empty:
        return []
    if family.is_joint:
        return [_confusion(confusion)]
    if len(confusion):
        sampled = rows[rows.sampled]
        no, yes = (plain(short(name, 40)) for name in confusion.predicted[:2])
        return [_calibration(sampled, yes), _by_class(sampled, no, yes), _confusion(confusion)]

    stride = math.ceil(len(rows) / most)
    worst = rows.error_share.rank(ascending=False, method="first") <= ALWAYS_SHOWN
    shown = rows[(np.arange(len(rows)) % stride == 0) | worst]
    return [_against_actual(shown, stride > 1, log), _residuals(shown, family, log)]


def _dots(rows: pd.DataFrame, heights: Any) -> Json:
    names = [f"row {row:,}" for row in rows.row]
    if "id" in rows:
        ids = rows.id.fillna("")
        names = [f"{name}: {plain(id[:60])}" for name, id in zip(names, ids, strict=True)]
    return {
        "x": rounded(rows.predicted),
        "y": rounded(heights),
        "mode": "markers",
        "hovertext": names,
        "hoverinfo": "x+y+text",
        "marker": {"size": 5, "opacity": 0.55},
    }


def _against_actual(rows: pd.DataFrame, is_thinned: bool, log: bool) -> Plot:
    diagonal = _diagonal(*rounded([rows.actual.min(), rows.actual.max()]))
    caption = "Each row is predicted by a fit that has not seen it."
    if is_thinned:
        caption += f" Shown are {len(rows):,} rows, the worst among them."
    if log:
        x, y = (axis(name, type="log") for name in ("predicted", "actual"))
        spec = spec_of([_dots(rows, rows.actual)], x, y, shapes=diagonal)
        return Plot("Predicted against actual", caption, spec)
    return _framed(
        "Predicted against actual", caption, rows, rows.actual.to_numpy(), "actual", diagonal
    )


def _residuals(rows: pd.DataFrame, family: Family, log: bool) -> Plot:
    with np.errstate(divide="ignore"):
        eta = family.link(rows.predicted.to_numpy())
    misses = family.residuals(eta, rows.actual.to_numpy())
    name = "actual − predicted"
    if log:
        misses = np.log(rows.actual.to_numpy() / eta)
        name = "log(actual / predicted)"
    elif not family.is_quadratic:
        name = f"({name}) / expected spread"
    caption = "A curve suggests an effect that is not linear, and a funnel errors of unequal size."
    return _framed("Residuals", caption, rows, misses, name, shapes=[])


def _framed(
    title: str, caption: str, rows: pd.DataFrame, heights: np.ndarray, name: str, shapes: list[Json]
) -> Plot:
    """Draw rows against their predictions. One that would flatten the rest is drawn at the edge."""
    across, up = (_fenced(values) for values in (rows.predicted.to_numpy(), heights))
    is_out = (across != rows.predicted.to_numpy()) | (up != heights)
    traces = [_dots(rows[~is_out], heights[~is_out])]
    if is_out.any():
        edge = _dots(rows[is_out].assign(predicted=across[is_out]), up[is_out])
        true = zip(edge["hovertext"], rows.predicted[is_out], heights[is_out], strict=True)
        texts = [f"{text}: really at ({number(x)}, {number(y)})" for text, x, y in true]
        marker = {"symbol": "triangle-up", "size": 9, "color": "#d55e00"}
        traces.append(edge | {"hovertext": texts, "hoverinfo": "text", "marker": marker})
        caption += f" Triangles mark the {counted(int(is_out.sum()), 'row')} beyond the chart."
    x, y = (axis(text, range=_padded(own)) for text, own in (("predicted", across), (name, up)))
    return Plot(title, caption, spec_of(traces, x, y, shapes=shapes, showlegend=False))


def _fenced(values: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values, [0.03, 0.97], method="nearest")
    reach = 1.5 * (high - low)
    return values.clip(low - reach, high + reach) if reach else values


def _padded(values: np.ndarray) -> list[float]:
    margin = 0.05 * (np.ptp(values) or 1)
    return [float(values.min() - margin), float(values.max() + margin)]


def _calibration(rows: pd.DataFrame, yes: str) -> Plot:
    bins = int(np.clip(len(rows) // 20, 2, 10))
    ranks = rows.predicted.rank(method="first") - 1
    means = rows.groupby(ranks * bins // len(rows))[["predicted", "actual"]].mean()
    curve = {"x": rounded(means.predicted), "y": rounded(means.actual), "mode": "lines+markers"}
    spec = spec_of(
        [curve],
        axis(f"predicted probability of {yes}"),
        axis(f"share that were {yes}"),
        shapes=_diagonal(0, 1),
    )
    caption = (
        f"Rows in {len(means)} groups by their probability, from fits that have not seen them. "
        "On the diagonal, the probabilities are borne out."
    )
    return Plot("Predicted against actual", caption, spec)


def _by_class(rows: pd.DataFrame, no: str, yes: str) -> Plot:
    edges = np.linspace(0, 1, 21)
    middles = rounded((edges[:-1] + edges[1:]) / 2)
    bars = []
    for value, name in enumerate((f"actually {no}", f"actually {yes}")):
        counts, _ = np.histogram(rows.predicted[rows.actual == value], edges)
        bars.append({"type": "bar", "x": middles, "y": counts, "name": name})
    spec = spec_of(bars, axis(f"predicted probability of {yes}"), axis("rows"))
    caption = "A row that lies on the other class's side is a large error."
    return Plot("Residuals, by class", caption, spec)


def _confusion(table: pd.DataFrame) -> Plot:
    count = table.actual.nunique()
    names = [plain(name) for name in distinct(table.predicted[:count], 20)]
    cells = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": [rounded(row) for row in table.share.to_numpy().reshape(count, count)],
        "text": table.rows.to_numpy().reshape(count, count).tolist(),
        "texttemplate": "%{text:,}" if count <= MOST_COUNTED else "",
        "hovertemplate": "%{text:,} rows of %{y} are taken for %{x}<extra></extra>",
        "colorscale": [[0, "#f2f5f9"], [1, "#1f83c3"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
    }
    x = axis("likeliest class", type="category", showgrid=False)
    y = axis("actual class", type="category", showgrid=False, autorange="reversed")
    caption = (
        "Rows by their class, and by the one that a fit without them finds likeliest. The darker a "
        "cell, the larger its share of its actual class."
    )
    return Plot("Which classes are confused", caption, spec_of([cells], x, y), max(340, 18 * count))
