"""Charts of how much each column matters, and of its effect: a curve, levels or a map."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.reading.column import PARTS
from ridgelab.report.html import rounded
from ridgelab.report.model_charts import GREY, Json, Plot, axis, plain, spec_of
from ridgelab.wording import are_years, counted, distinct, number, short

MOST_BARS = 15
MOST_COLUMNS = 12
MOST_PAIRS = 4
MOST_LEVELS = 24

ON_AVERAGE = "It is the mean over the rows, if all of them had that value."

BLUE = "#1f83c3"
BAND = "rgba(31, 131, 195, 0.2)"
DIVERGING = [[0, "#de8f05"], [0.5, "#e9ebee"], [1, BLUE]]


@dataclass(frozen=True)
class Scale:
    """How effects are shown: as they are added, or as the factors that they multiply by."""

    subject: str
    """What an effect moves, such as "price" or "the odds of 'yes'"."""

    is_factor: bool

    is_probability: bool = False
    """Whether a probability itself is shown, and no difference from the average."""

    @property
    def title(self) -> str:
        """The title of an axis."""
        if self.is_probability:
            return plain(self.subject)
        return plain(f"{'factor' if self.is_factor else 'effect'} on {short(self.subject, 26)}")

    def shown(self, effects: pd.Series) -> list[float]:
        """Turn effects on the fitted scale into the values to draw."""
        return rounded(np.exp(effects.clip(-30, 30)) if self.is_factor else effects)

    def axis(self, rows: pd.DataFrame) -> Json:
        """Return the axis of some effects."""
        if not self.is_factor:
            return axis(self.title)
        ends = rows[["effect", "lower", "upper"]].clip(-30, 30)
        decades = (ends.max(axis=None) - ends.min(axis=None)) / np.log(10)
        ticks: Json = {"dtick": "D2"} if decades > 0.7 else {"nticks": 6}
        if decades > 3:
            ticks = {"dtick": round(decades / 5)}
        return axis(self.title, type="log", tickformat=".3~r", minorloglabels="complete", **ticks)

    def neutral(self, along: str) -> list[Json]:
        """Return the line of no effect, at a value of the axis "x" or "y"."""
        if self.is_probability:
            return []
        other = "y" if along == "x" else "x"
        ends = {f"{along}0": int(self.is_factor), f"{along}1": int(self.is_factor)}
        return [{"type": "line", f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1, **ends}]


def importance(table: pd.DataFrame, unit: str) -> Plot:
    """Rank the columns, and any pairs."""
    top = table[:MOST_BARS][::-1]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": rounded(top.importance),
        "y": [plain(name) for name in distinct(top.column, 34)],
    }
    caption = f"How far each moves {unit} from row to row: the standard deviation of its part."
    if len(table) > len(top):
        caption += f" These are the first {len(top)} of {len(table):,}."
    layout = spec_of([bars], axis("importance"), axis("", type="category"))
    return Plot("How much each column matters", caption, layout, height=110 + 22 * len(top))


def effects(
    table: pd.DataFrame, ranking: pd.DataFrame, scale: Scale, sharing: int, subject: str
) -> Iterator[Plot]:
    """Draw the effects of the most important columns, and then of the most important pairs.

    Of several classes, the probability that the `subject` names is drawn wherever it is known.
    """
    table = table.fillna({"part": "", "part_2": ""})
    is_pair = table.value_2.notna() | table.level_2.notna()
    for rows, most, draw in (
        (table[~is_pair], MOST_COLUMNS, _own),
        (table[is_pair], MOST_PAIRS, _pair),
    ):
        ranked = ranking.column[ranking.column.isin(rows.column)]
        panels = [
            panel
            for column in ranked[: max(most // sharing, 2)]
            for _, panel in rows[rows.column == column].groupby(["part", "part_2"], sort=False)
        ]
        for panel in panels[: 2 * most]:
            if "probability" in panel and panel.probability.notna().all():
                ends = dict.fromkeys(["effect", "lower", "upper"], panel.probability)
                yield draw(panel.assign(**ends), Scale(subject, False, is_probability=True))
            else:
                yield draw(panel, scale)


def _own(rows: pd.DataFrame, scale: Scale) -> Plot:
    name = " ".join(
        filter(None, [rows.column.iloc[0], rows.part.iloc[0] and f"({rows.part.iloc[0]})"])
    )
    if rows.value.nunique() > 2:
        return _curve(name, rows, scale)
    labels = rows.level.fillna(rows.value.dropna().map(number))
    return _levels(name, rows.assign(level=labels), scale)


def _curve(name: str, rows: pd.DataFrame, scale: Scale) -> Plot:
    every = rows.dropna(subset="value")
    known = _without_far_values(every)
    x = rounded(known.value, digits=8)
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    traces = [
        edge | {"y": scale.shown(known.lower)},
        edge | {"y": scale.shown(known.upper), "fill": "tonexty", "fillcolor": BAND},
        {
            "x": x,
            "y": scale.shown(known.effect),
            "mode": "lines",
            "line": {"color": BLUE},
            "name": "",
        },
        _where_rows_lie(known),
    ]
    opening = ON_AVERAGE if scale.is_probability else "The band is its interval."
    caption = f"{opening} The ticks below each stand for a tenth of the rows."
    if len(known) < len(every):
        caption += (
            f" Far-out values are not drawn. The whole range is {number(every.value.min())} to "
            f"{number(every.value.max())}."
        )
    for gap in rows[rows.value.isna()].itertuples():
        shown = scale.shown(pd.Series([gap.effect, gap.lower, gap.upper]))
        effect, lower, upper = (number(each, 3) for each in shown)
        ends = "" if scale.is_probability else f" ({lower} to {upper})"
        caption += f" In the {counted(gap.rows, 'row')} that lack it, it is {effect}{ends}."
    ticks = {"tickformat": ".7~r"} if are_years(known.value) else {"separatethousands": True}
    layout = spec_of(
        traces,
        axis(plain(name), **ticks, **_where_to_look(known)),
        scale.axis(known),
        showlegend=False,
        shapes=scale.neutral("y"),
        yaxis2={"overlaying": "y", "range": [0, 1], "visible": False},
    )
    return Plot(name, caption, layout, height=280)


def _without_far_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop the points that lie further beyond the middle 96% of the rows than those are wide."""
    shares = rows.rows.cumsum() / max(rows.rows.sum(), 1)
    low, high = rows.value.iloc[shares.searchsorted([0.02, 0.98]).clip(max=len(rows) - 1)]
    near = rows[rows.value.between(2 * low - high, 2 * high - low)]
    return near if len(near) > 2 else rows


def _where_to_look(rows: pd.DataFrame) -> Json:
    """Use a logarithmic axis if most rows would otherwise crowd its left end."""
    median = rows.value.iloc[
        min(rows.rows.cumsum().searchsorted(rows.rows.sum() / 2), len(rows) - 1)
    ]
    is_crowded = rows.value.min() > 0 and rows.value.max() > 20 * median
    return {"type": "log", "dtick": 1} if is_crowded else {}


def _where_rows_lie(rows: pd.DataFrame) -> Json:
    shares = rows.rows.cumsum() / rows.rows.sum()
    tenths = rows.value.to_numpy()[shares.searchsorted(np.arange(0.05, 1, 0.1))]
    return {
        "x": rounded(tenths, digits=8),
        "y": [0.03] * len(tenths),
        "yaxis": "y2",
        "mode": "markers",
        "marker": {"symbol": "line-ns-open", "color": GREY, "size": 10},
        "hoverinfo": "skip",
    }


def _levels(name: str, rows: pd.DataFrame, scale: Scale) -> Plot:
    is_text = rows.part.iloc[0] == "words"
    is_many = is_text or len(rows) > 10 * MOST_LEVELS
    size = rows.effect.abs() * np.sqrt(rows.rows) if is_many else rows.rows
    shown = rows.loc[size.nlargest(MOST_LEVELS).index].sort_values("effect")
    if rows.part.iloc[0] in PARTS:  # months, weekdays and hours run downward in their own order
        shown = shown.sort_index(ascending=False)
    effect, lower, upper = (
        np.array(scale.shown(shown[end])) for end in ("effect", "lower", "upper")
    )
    dots = {
        "x": effect.tolist(),
        "y": [plain(level) for level in distinct(shown.level)],
        "mode": "markers",
        "error_x": {
            "array": rounded(upper - effect),
            "arrayminus": rounded(effect - lower),
            "width": 0,
        },
        "hovertext": [counted(count, "row") for count in shown.rows],
        "hoverinfo": "x+y+text",
    }
    caption = "Each is compared with the average row, at the dotted line."
    if scale.is_probability:
        caption = ON_AVERAGE
    if is_text:
        caption = "What each does in a usual text that has it."
    if len(shown) < len(rows):
        which = "that matter most, by effect and by rows," if is_many else "commonest"
        kind = "words and pairs of words" if is_text else "levels"
        caption += f" These are the {len(shown)} {which} of its {len(rows):,} {kind}."
    layout = spec_of(
        [dots], scale.axis(shown), axis("", type="category"), shapes=scale.neutral("x")
    )
    return Plot(name, caption, layout, height=max(200, 100 + 18 * len(shown)))


def _pair(rows: pd.DataFrame, scale: Scale) -> Plot:
    first = rows.level.fillna(_ticks(rows.value))
    second = rows.level_2.fillna(_ticks(rows.value_2))
    height = len(set(zip(rows.value_2.fillna(0), rows.level_2.fillna(""), strict=True)))
    effect = rows.effect.where(rows.rows > 0).to_numpy().reshape(-1, height).T
    factors = np.exp(effect) if scale.is_factor else effect
    reach = float(np.nanmax(np.abs(effect), initial=1e-12))
    ticks = np.array([-reach, 0, reach])
    cells = {
        "type": "heatmap",
        "x": [plain(label) for label in distinct(first[::height], 16)],
        "y": [plain(label) for label in distinct(second[:height], 16)],
        "z": [[None if np.isnan(cell) else float(f"{cell:.4g}") for cell in row] for row in effect],
        "text": [[number(cell, 3) for cell in row] for row in factors],
        "hoverinfo": "x+y+text",
        "hoverongaps": False,
        "colorscale": DIVERGING,
        "zmin": -reach,
        "zmax": reach,
        "colorbar": {
            "thickness": 10,
            "tickvals": ticks.tolist(),
            "ticktext": [number(tick, 2) for tick in (np.exp(ticks) if scale.is_factor else ticks)],
        },
    }
    x, y = (
        axis(plain(f"{column} ({part})" if part else column), type="category", showgrid=False)
        for column, part in (
            (rows.column_1.iloc[0], rows.part.iloc[0]),
            (rows.column_2.iloc[0], rows.part_2.iloc[0]),
        )
    )
    caption = (
        f"What the two do together, beyond their own effects: the {scale.title}. A cell with no "
        "rows is blank."
    )
    return Plot(rows.column.iloc[0], caption, spec_of([cells], x, y), height=360)


def _ticks(values: pd.Series) -> pd.Series:
    return values.map("{:.6g}".format if are_years(values) else lambda value: number(value, 3))
