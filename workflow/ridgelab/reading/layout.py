"""Where the table starts in a grid of text: below any title, and below a header of a few rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ridgelab.errors import Note, listed, note, quoted
from ridgelab.reading.cells import is_gap, is_number
from ridgelab.reading.table import Request, loosely
from ridgelab.wording import setting

HEAD = 200
"""The rows in which the header is looked for."""

MOST_HEADER_ROWS = 3
"""Below the row of names."""

FEWEST_ANSWERS = 12
"""In fewer rows, a level may well occur only once."""

SURVEY_LABEL = re.compile(r'(Open-Ended )?Response|\{"ImportId".*')
"""What SurveyMonkey and Qualtrics write in the last row of their headers."""

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    """How a table lies in its grid."""

    header: list[str]

    written: list[str]
    """The header's first row, which a file of several tables repeats."""

    start: int
    """The first row of data."""

    numeric: set[int]
    """The columns that mostly hold numbers."""

    notes: list[Note]


def filled(row: Row) -> list[str]:
    """Return the cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def header_among(rows: Sequence[Row], names: Iterable[str]) -> int | None:
    """Return the row that has most of the names that the user's command relies on, if any has."""
    wanted = set(map(loosely, names))
    counts = [len(wanted.intersection(map(loosely, row))) for row in rows]
    most = max(counts, default=0)
    if not most:
        return None
    places = [place for place, count in enumerate(counts) if count == most]
    # A title may be such a name too, and so may a value in a row of data.
    wordy = [place for place in places if not any(map(is_number, rows[place]))]
    wide = [place for place in wordy if len(filled(rows[place])) > 1]
    return max(wide or places, key=lambda place: len(filled(rows[place])))


def lay_out(rows: Sequence[Row], width: int, request: Request) -> Layout:
    """Find the header among a table's first rows. Its rows of data have `width` cells."""
    if not any(map(filled, rows)):
        request.problems.stop(f"{request.problems.file} has no header and no rows.")
    header_row = request.dialect.header_row
    named = header_among(rows, request.names) if header_row == "auto" else None
    top = _first_full_row(rows, width, header_row) if named is None else named

    notes = []
    if above := [filled(row)[0] for row in rows[:top] if filled(row)]:
        notes.append(note("skipped_title", texts=above))
    body = [row for row in rows[top + 1 :] if len(row) == width and filled(row)]
    numeric = {
        place
        for place, cells in enumerate(zip(*body[-12:], strict=True))
        if 2 * sum(map(is_number, cells)) > len(filled(cells))
    }
    if header_row == "none":
        names = [f"column_{place + 1}" for place in range(width)]
        return Layout(header=names, written=names, start=top, numeric=numeric, notes=notes)

    written = _fitted([cell.strip() for cell in rows[top]], body, width, request)
    is_vouched_for = request.has_model and named is not None
    if header_row == "auto" and not is_vouched_for and _is_data(written, numeric):
        _refuse_as_data(written, request)

    # A model that knows a repeated name by its number must find it so again.
    is_numbered = any(name.endswith(" (2)") for name in request.names)
    header = written
    start = top + 1
    below = rows[start : start + MOST_HEADER_ROWS]
    last_of_survey = _last_survey_row(below, body)
    for offset, row in enumerate(below):
        if not filled(row):
            continue
        joined = _with_subheadings(header, row, numbers_repeats=is_numbered)
        is_wanted = not set(request.names).isdisjoint(set(joined) - set(header))
        if (
            is_wanted
            or offset <= last_of_survey
            or _names_columns(row, header, numeric, body[3:40])
        ):
            header = joined
        elif not (_has_units(row, numeric, body[3:40]) or _has_questions(row, numeric, body)):
            break
        notes.append(note("skipped_second_header", texts=filled(row)[:20]))
        start = top + offset + 2
    return Layout(header=header, written=written, start=start, numeric=numeric, notes=notes)


def _first_full_row(rows: Sequence[Row], width: int, header_row: int | str) -> int:
    """Return the first row that is about as full as the rows of data."""
    counts = [len(filled(row)) if abs(len(row) - width) <= 1 else 0 for row in rows]
    least = 0 if isinstance(header_row, int) else max(counts) / 2
    full = [place for place, count in enumerate(counts) if count > least]
    return full[0] if full else next(place for place, row in enumerate(rows) if filled(row))


def _fitted(header: list[str], body: list[Row], width: int, request: Request) -> list[str]:
    """Give the header as many names as the rows have cells, where that can be done."""
    if len(header) == width + 1 and header[0] == "#" and header[-1]:
        return header[1:]  # NumPy writes its header as a comment
    if len(header) != width - 1 or not body:
        return header if any(header[width:]) else header[:width]
    if not any(row[-1].strip() for row in body):
        return [*header, ""]  # some programs end each row with a separator
    _require_row_names([row[0].strip() for row in body], len(header), request)
    return ["", *header]  # R gives its row names no heading


def _require_row_names(firsts: list[str], names: int, request: Request) -> None:
    """Refuse a header that is one name short, unless the first cells can be row names."""
    fractions = [cell for cell in firsts if re.fullmatch(r"-?\d*[.,]\d+", cell)]
    repeated = [cell for place, cell in enumerate(firsts) if cell in firsts[:place]]
    if repeated:
        why = f"{quoted(repeated[0])} repeats"
    elif len(fractions) > 0.9 * len(firsts):
        why = f"it holds fractions such as {quoted(fractions[0])}"
    else:
        return
    request.problems.stop(
        f"The header has {names:,} names, and the rows have {names + 1:,} cells. The first column "
        f"is no column of row names, since {why}. Add the missing name to the header."
    )


def _is_data(header: list[str], numeric: set[int]) -> bool:
    """Say whether the names over the numeric columns are numbers, and not 0, 1, 2 or years."""
    names = [name for place, name in enumerate(header) if place in numeric]
    names = [name for name in names if name and not is_gap(name)]
    if not names or not all(map(is_number, names)):
        return False
    if not all(map(str.isdecimal, names)):
        return True
    steps = {int(second) - int(first) for first, second in pairwise(names)}
    evenly_spaced = len(steps) == 1 and len(names) > 3 and 0 not in steps
    return not (steps == {1} or evenly_spaced)


def _refuse_as_data(header: list[str], request: Request) -> None:
    flags = [("header-row", "none")]
    if places := [place for place, name in enumerate(header) if name in request.names]:
        flags.append(("target", f"column_{places[0] + 1}"))
    elif not (request.has_model or all(name.startswith("column_") for name in request.names)):
        flags = []  # only the user can say which column the target is
    request.problems.stop(
        f"The header looks like a row of data: {listed(list(map(quoted, header)), 4)}. If there is "
        f"no header, set {setting('data.header_row')} to none, and the columns become column_1, "
        "column_2 and so on. If those are names, set it to their row's number.",
        *flags,
    )


def _last_survey_row(below: Sequence[Row], body: list[Row]) -> int:
    """Return which of the rows below the names has a survey tool's own labels, or −1."""
    for offset, row in enumerate(below[:2]):
        for place, cell in enumerate(row):
            if not SURVEY_LABEL.fullmatch(cell.strip()):
                continue
            # As a level, the word would recur, and it would not follow a row of data.
            is_alone = sum(cell in each[place : place + 1] for each in body) <= 1
            if is_alone and (offset == 0 or "ImportId" in cell):
                return offset
    return -1


def _names_columns(row: Row, header: list[str], numeric: set[int], data: list[Row]) -> bool:
    """Say whether a row has a heading where the header has none of its own, and is no data."""
    if not data or any(is_number(cell) for place, cell in enumerate(row) if place in numeric):
        return False
    first_named = next((place for place, name in enumerate(header) if name), 0)
    pairs = list(zip(header, row, strict=False))[first_named:]
    uses = Counter(header)
    fills_a_blank = any(cell.strip() and (not name or uses[name] > 1) for name, cell in pairs)
    lacks_a_number = any(all(is_number(each[place]) for each in data) for place in numeric)
    return fills_a_blank and lacks_a_number


def _with_subheadings(header: list[str], row: Row, numbers_repeats: bool) -> list[str]:
    """Join a blank or repeated name with its label below. A blank one takes the last heading."""
    uses = Counter(header)
    names = list(header)
    heading = ""
    for place, (name, label) in enumerate(zip(header, row, strict=False)):
        heading = name or heading
        is_repeated = uses[name] > 1 and not numbers_repeats
        if (is_repeated or not name) and heading and label.strip():
            names[place] = f"{heading}: {label.strip()}"
    return names


def _has_units(row: Row, numeric: set[int], data: list[Row]) -> bool:
    """Say whether a row has words over the numbers, and no ID or level over the texts."""
    over_numbers = filled([cell.strip() for place, cell in enumerate(row) if place in numeric])
    if not data or any(re.search(r"^\W*\d(?!/[^\W\d])", cell) for cell in over_numbers):
        return False
    words = [cell for cell in over_numbers if not _is_missing(cell)]
    if not (len(words) > 1 or len(words) == len(filled(row)) == 1):
        return False
    shapes = {(place, _shape(cell)) for each in data for place, cell in enumerate(each)}
    return not any(
        (place, _shape(cell)) in shapes
        for place, cell in enumerate(row)
        if place not in numeric and cell.strip()
    )


def _has_questions(row: Row, numeric: set[int], body: list[Row]) -> bool:
    """Say whether a row has words of its own throughout, as a survey's questions under codes."""
    if len(body) < FEWEST_ANSWERS or len(filled(row)) != len(body[0]) or len(row) != len(body[0]):
        return False
    evidence = 0
    for place, cell in enumerate(row):
        answers = Counter(each[place] for each in body)
        if answers[cell] > 1 or is_gap(cell.strip()) or re.search(r"^\W*\d", cell):
            return False
        if place in numeric:
            evidence += 2
        elif 4 * len(answers) <= len(body):
            evidence += 1
    return evidence >= 3


def _is_missing(cell: str) -> bool:
    """Dashes may also be a rule below the header, and # and [-] are units."""
    return is_gap(cell) and set(cell) != {"-"} and cell not in ("#", "[-]", "(-)")


def _shape(cell: str) -> str:
    return re.sub(r"\d", "0", cell)
