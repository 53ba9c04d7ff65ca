"""The cells of a database's table as a model's values, as `ridgelab predict` would read them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import sqlglot
from sqlglot import exp

from ridgelab.numerics.rows import LARGEST
from ridgelab.reading.cells import folded
from ridgelab.reading.column import AVERAGE, DAY, DAYS_BEFORE, PARTS, Column
from ridgelab.reading.columns import dates, zones
from ridgelab.reading.columns.new_labels import matched
from ridgelab.reading.columns.new_spellings import BOOLEANS, takes_booleans
from ridgelab.reading.columns.schema import LEVELS
from ridgelab.reading.numbers import missing_in
from ridgelab.use.sql_terms import Sql, cases, constant, is_null

TABLE = "new_rows"

ZONE = "LTRIM(SUBSTR(:text, 11), ' T0123456789:.')"
UTC = ["Z", "+00", "+00:00"]

STANDARD = {
    "number": "CAST(:text AS DOUBLE PRECISION)",
    "seconds": "CAST(EXTRACT(EPOCH FROM CAST(:cell AS TIMESTAMP)) AS DOUBLE PRECISION)",
    "clock": "CAST(EXTRACT(EPOCH FROM CAST(:cell AS TIME)) AS DOUBLE PRECISION)",
    "zone": ZONE,
    "refusal": "CAST(:complaint || :text AS DOUBLE PRECISION)",
    "month": "EXTRACT(MONTH FROM CAST(:cell AS TIMESTAMP))",
    "day": "EXTRACT(DAY FROM CAST(:cell AS TIMESTAMP))",
}
REFUSAL = "JSON_EXTRACT('{}', :complaint || :text)"
"""SQLite would cast any text to 0 or NULL. A bad JSON path is its one error that quotes a text."""

READINGS = {
    "duckdb": STANDARD,
    "postgres": STANDARD,
    "sqlite": {
        "number": f"CASE WHEN CAST(:cell AS REAL) = :text THEN CAST(:cell AS REAL) "
        f"WHEN TYPEOF(:cell) = 'real' THEN :cell ELSE {REFUSAL} END",
        "seconds": "CASE WHEN :text GLOB '????-??-??*' AND JULIANDAY(:text) IS NOT NULL "
        f"THEN ROUND((JULIANDAY(:text) - 2440587.5) * 86400, 3) ELSE {REFUSAL} END",
        "clock": "CASE WHEN :text GLOB '??:??*' AND JULIANDAY(:text) IS NOT NULL "
        f"THEN ROUND((JULIANDAY(:text) - 2451544.5) * 86400, 3) ELSE {REFUSAL} END",
        "zone": ZONE,
        "refusal": REFUSAL,
        "month": "CAST(SUBSTR(:text, 6, 2) AS INTEGER)",
        "day": "CAST(SUBSTR(:text, 9, 2) AS INTEGER)",
    },
}
"""How each dialect reads a cell. Nothing here is portable enough for sqlglot to translate."""

PARTS_OF_SECONDS = {
    "trend": f"1970 + :seconds / {365.2425 * DAY!r}e0",
    "hours": ":seconds / 3600e0",
    "time of day": f"(:seconds - {DAY} * FLOOR(:seconds / {DAY}e0)) / 3600e0",
    "hour": f"FLOOR(:seconds / 3600e0) - 24 * FLOOR(:seconds / {DAY}e0)",
    "weekday": f"FLOOR(:seconds / {DAY}e0 + 3) - 7 * FLOOR((:seconds / {DAY}e0 + 3) / 7)",
}

SYNONYMS = ["true", "false", "t", "f", "1", "0", "1.0", "0.0"]


@cache
def _parsed(template: str, dialect: str) -> Sql:
    return sqlglot.parse_one(template, read=dialect)


def _lowered_in_ascii(level: str) -> list[str]:
    """Return what SQLite's LOWER, which knows only ASCII, makes of a level's usual spellings."""
    spellings = (level, level.upper(), level.title(), level.capitalize())
    return [text.encode().lower().decode() for text in spellings]


@dataclass(frozen=True)
class ColumnReader:
    """Writes the expression that gives one of a model's columns its value. A gap is NULL."""

    column: Column
    missing: list[str]
    dialect: str

    def value(self) -> Sql:
        """Return a number, or the position of a level."""
        column = self.column
        marks = missing_in(column.name, self.missing)
        if column.is_category:
            marks = marks.without(LEVELS.intersection([*(column.levels or ()), *column.rare]))
            known = self._position()
        else:
            known = self._of_date() if column.part else self._number(marks.codes.tolist())
        if column.part and column.spelling not in (dates.TIME, dates.DURATION):
            known = self._without_zone(known)
        texts = map(exp.Literal.string, sorted(marks.texts.to_pylist()))
        is_gap = exp.or_(is_null(self._cell), self._text.isin(*texts))
        return cases([(is_gap, exp.Null())], known)

    @property
    def _cell(self) -> Sql:
        # Without its table, SQLite would take an unknown name for a text.
        return exp.column(exp.to_identifier(self.column.name, quoted=True), table=TABLE)

    @property
    def _text(self) -> Sql:
        return exp.Trim(this=exp.cast(self._cell, "TEXT"))

    def _read(self, what: str) -> Sql:
        kind = "number" if what == "number" else "ISO date without a zone"
        complaint = exp.Literal.string(f"no {kind} in {self.column.name}: ")
        template = _parsed(READINGS[self.dialect][what], self.dialect)
        return exp.replace_placeholders(
            template, cell=self._cell, text=self._text, complaint=complaint
        )

    def _without_zone(self, value: Sql) -> Sql:
        """Fail on a time with a zone, which each database would move to another clock."""
        is_utc = self.column.zone in ("", "UTC", zones.LOCAL)
        allowed = map(exp.Literal.string, ["", *(UTC if is_utc else ())])
        return cases([(self._read("zone").isin(*allowed), value)], self._read("refusal"))

    def _number(self, codes: list[float]) -> Sql:
        is_gap: Sql = exp.not_(exp.func("ABS", self._read("number")) <= constant(LARGEST))
        if codes:
            is_gap = exp.or_(is_gap, exp.paren(self._read("number")).isin(*map(constant, codes)))
        number = cases([(is_gap, exp.Null())], self._read("number"))
        if not takes_booleans(self.column):
            return number
        truths = ((exp.Literal.string(text), constant(value)) for text, value in BOOLEANS.items())
        return cases(truths, number, subject=exp.Lower(this=self._text))

    def _position(self) -> Sql:
        """Match a label as it stands, and failing that by its other usual spellings."""
        column = self.column
        levels = column.levels or []

        def branches(texts: list[str], labels: list[str]) -> Iterator[tuple[Sql, Sql]]:
            positions = column.for_new_rows(column.positions(labels))
            for text, position in zip(texts, positions, strict=True):
                if position != AVERAGE:
                    yield exp.Literal.string(text), constant(position)

        spellings = [folded(level) for level in levels] + SYNONYMS
        spellings += [each for level in levels for each in _lowered_in_ascii(level)]
        spellings += [f"{level}.0" for level in levels if level.lstrip("-").isdecimal()]
        spellings += [level.lstrip("0") for level in levels if level.isdecimal()]
        spellings = list(dict.fromkeys(spellings))
        labels = matched([text.removesuffix(".0") for text in spellings], levels)
        plain: Sql = exp.Lower(this=exp.func("RTRIM", self._text, exp.Literal.string(".,;")))
        for _ in range(2):  # which makes one space of up to four
            plain = exp.func("REPLACE", plain, exp.Literal.string("  "), exp.Literal.string(" "))
        loosely = cases(branches(spellings, labels), constant(AVERAGE), subject=plain)
        return cases(branches(levels, levels), loosely, subject=self._text)

    def _of_date(self) -> Sql:
        column = self.column
        if column.part == "day of year":
            before = (
                (constant(month), constant(days)) for month, days in enumerate(DAYS_BEFORE, 1)
            )
            return cases(before, exp.Null(), subject=self._read("month")) + self._read("day")
        if column.part == "month":
            part: Sql = self._read("month") - 1
        else:
            how = {dates.TIME: "clock", dates.DURATION: "number"}.get(column.spelling, "seconds")
            template = _parsed(PARTS_OF_SECONDS[column.part], "")
            part = exp.replace_placeholders(template, seconds=self._read(how))
        if not column.levels:
            return part
        positions = column.positions(PARTS[column.part])
        branches = ((constant(place), constant(own)) for place, own in enumerate(positions))
        return cases(branches, constant(AVERAGE), subject=part)
