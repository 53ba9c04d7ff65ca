"""Notes on what became of the columns of a table, and the phrases of the table `columns`."""

from ridgelab.errors import listed, quoted
from ridgelab.wording import setting

REASONS = {
    "empty": ("it is empty", "they are empty"),
    "ids": ("it holds IDs or free text", "they hold IDs or free text"),
    "row_names": ("it holds row names", "they hold row names"),
    "nested": ("it holds lists, records or bytes", "they hold lists, records or bytes"),
    "queries": (
        "it names the queries, which only --group qid would keep in one fold each",
        "they name the queries",
    ),
    "too_few_rows": (
        "it has too few training rows of any one value",
        "they have too few training rows of any one value",
    ),
    "one_level": ("it has one common category", "they have one common category"),
    "copied": ("it is copied to the predictions", "they are copied to the predictions"),
}
"""Why one column is left out, and why several are."""

REMARKS = {
    "text_among_numbers": "it has text among its numbers",
    "decimal_commas": "decimal commas",
    "dayfirst": "day first",
    "monthfirst": "month first",
    "durations": "59:40 is minutes and seconds",
    "in_seconds": "durations, in seconds",
    "serial_dates": "a spreadsheet's serial numbers",
    "milliseconds": "milliseconds since 1970",
    "long_codes": "codes, too long to be read as numbers",
}

SIGNS = {
    "index": "was saved as pandas' index",
    "dates": "looks like dates written as numbers, which {dates} would expand",
    "row_number": "counts up like a row number",
    "id": "looks like an ID",
}


def _names(columns: list[str], most: int) -> str:
    return listed([repr(name) for name in columns], most)


def _counts(gaps: dict[str, int], most: int) -> str:
    return listed([f"{count:,} in {name!r}" for name, count in gaps.items()], most)


def left_out_columns(columns: list[str], reason: str) -> str:
    """Some columns add no feature."""
    of_one, of_several = REASONS[reason]
    return f"Left out {_names(columns, 6)}, because {of_several if columns[1:] else of_one}."


def spelling(columns: list[str], remark: str, unit: str) -> str:
    """Some columns are not written as a program would write them."""
    return f"In {_names(columns, 3)}: {how_read(remark, unit, [])}."


def century(column: str, first: int, last: int) -> str:
    """A column's years of two digits may be those of another century."""
    return (
        f"In {column!r}, years of two digits are read as {first} to {last}. If they are others, "
        "write them with four."
    )


def dates(columns: list[tuple[str, str, list[str]]]) -> str:
    """Some columns are dates. Each comes with a remark, and with its parts."""
    described = [f"{name!r} ({how_read(remark, '', parts)})" for name, remark, parts in columns]
    return f"Expanded as dates or times: {listed(described, 4)}."


def categories(columns: list[tuple[str, int, str]]) -> str:
    """Some columns became dummies. Each comes with its number of levels, and its baseline."""
    described = [
        f"{name!r} ({count} levels, against {baseline!r})"
        if count > 1
        else f"{name!r} ({baseline!r} or empty)"
        for name, count, baseline in columns
    ]
    most = 8 if len(described) <= 8 else 3
    return f"Encoded as categories: {listed(described, most)}."


def rare_levels(columns: list[str]) -> str:
    """Some levels are too rare for an effect of their own."""
    return (
        "Levels with one training row or none are predicted with their column's average effect, "
        f"in {_names(columns, 4)}."
    )


def levels_discarded(column: str, levels: int, kept: int, share: float, most: int) -> str:
    """A column has more levels than get a dummy. `most` would, if it were declared."""
    text = (
        f"Of the {levels:,} levels of {column!r} in the training rows, only the commonest {kept:,} "
        f"have an effect of their own. The other {levels - kept:,}, with {share:.0%} of those "
        "rows, share the average effect."
    )
    if most > kept:
        text += f" A column in {setting('data.categorical')} keeps up to {most:,}."
    return text


def rows_dropped(rows: int, total: int, gaps: dict[str, int]) -> str:
    """Some rows are incomplete, and are not fitted."""
    causes = f" ({_counts(gaps, 5)})" if gaps else ""
    return f"Dropped {rows:,} of {total:,} rows for missing values{causes}."


def gaps_filled(gaps: dict[str, int]) -> str:
    """Some rows are incomplete, and are fitted."""
    return (
        f"Filled missing values ({_counts(gaps, 4)}). Where a column has several gaps, "
        "they get an effect of their own, and otherwise the average one."
    )


def perhaps_no_measurement(columns: list[str], sign: str) -> str:
    """Some numbers look like IDs or dates."""
    first, *others = columns
    also = ""
    if others:
        verb = "do" if len(others) > 1 else "does"
        also = f", as {verb} {_names(others, 4)}"
    return (
        f"Column {first!r} {suspicion(sign)}{also}. It stays in the fit; name it in "
        f"{setting('data.drop')} or {setting('data.id')} if it is no measurement."
    )


def spellings_merged(pairs: list[tuple[str, str, str]]) -> str:
    """Some levels are written in two ways. Each pair comes after its column."""
    described = [f"{quoted(one)} and {quoted(other)} in {name!r}" for name, one, other in pairs]
    return (
        f"Read as one category: {listed(described, 3)}. A column in "
        f"{setting('data.categorical')} keeps them apart."
    )


def perhaps_misspelt(pairs: list[tuple[str, str, str]]) -> str:
    """Some rare levels are a slip of the finger away from common ones."""
    described = [f"{quoted(rare)} in {name!r} (for {quoted(usual)})" for name, rare, usual in pairs]
    return f"Perhaps misspelt, as each is rare and like another level: {listed(described, 4)}."


# The rest are phrases, which the table `columns` joins.


def why_left_out(reason: str) -> str:
    """Why a column adds no feature."""
    if reason == "dropped":
        return f"it is in {setting('data.drop')}"
    return REASONS[reason][0]


def how_read(remark: str, unit: str, parts: list[str]) -> str:
    """How a column's cells are written, and the parts of a date."""
    phrases = [REMARKS[remark]] if remark else []
    if unit == "%":
        phrases.append("5% is read as 0.05")
    elif unit:
        phrases.append(f"{quoted(unit)} is taken off")
    return ", ".join([*phrases, *parts])


def level_count(levels: int, baseline: str) -> str:
    """How a category is coded."""
    return f"{levels:,} levels, against {quoted(baseline)}"


def every_level(levels: int) -> str:
    """How a category of very many levels is coded."""
    return f"{levels:,} levels, each shrunk by how little is known of it"


def as_words() -> str:
    """How free text is coded."""
    return "its words and pairs of words, weighted by TF-IDF"


def many_levels(columns: dict[str, int]) -> str:
    """Some categories have very many levels."""
    described = listed([f"{name!r} ({count:,})" for name, count in columns.items()], 4)
    return f"Every level has an effect in {described}."


def digested(columns: list[str]) -> str:
    """Some categories hold IDs, which no output is to have."""
    return (
        f"The IDs in {_names(columns, 4)} are replaced by digests, so that the model and its page "
        f"hold none. A column in {setting('data.categorical')} or {setting('data.numeric')} stays "
        "as it is."
    )


def free_text(columns: dict[str, int]) -> str:
    """Some columns became words."""
    described = listed([f"{name!r} ({count:,})" for name, count in columns.items()], 4)
    return (
        f"Read as free text, by its words and pairs of words: {described}. The saved model and "
        "its page hold words from the data."
    )


def not_standardised() -> str:
    """A category has rare levels."""
    return "not standardised, so that rare levels shrink more"


def averaged_levels(labels: list[str], count: int) -> str:
    """The first few of the levels that have no effect of their own."""
    shown = ", ".join(map(quoted, labels))
    rest = f" and {count - len(labels):,} more" if count > len(labels) else ""
    return f"the average effect for {shown}{rest}"


def gaps_drop_rows() -> str:
    """What a gap in a column costs."""
    return "rows with a gap are dropped"


def gaps_get_average(mean: float | None, indicator: bool) -> str:
    """What fills a gap in a column."""
    text = "gaps get the training rows' average"
    if mean is not None:
        text += f", {mean:.6g}"
    if indicator:
        text += ", and an indicator"
    return text


def suspicion(sign: str) -> str:
    """Why a number may be no measurement."""
    return SIGNS[sign].format(dates=setting("data.dates"))
