"""What the owner of a table should hear about how it was read: by column, and in a few lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from ridgelab.data.column import Column
from ridgelab.data.features.columns_table import Account
from ridgelab.data.linear_terms import linear_width
from ridgelab.data.parsing.column_types import CATEGORY, DATE, LEFT_OUT
from ridgelab.data.parsing.survey import Field, Survey
from ridgelab.errors import listed, quoted
from ridgelab.files.cells import folded
from ridgelab.files.footers import SUBTOTAL


@dataclass(frozen=True)
class Teller:
    """`made` has each predictor's columns. If it `drops` incomplete rows, `dropped` were."""

    survey: Survey
    fields: list[Field]
    made: dict[str, list[Column]]
    dropped: int
    drops: bool

    def accounts(self) -> Iterator[Account]:
        for each in self.fields:
            width = linear_width(self.made.get(each.name, ()))
            role = LEFT_OUT if self._unused(each) else each.role
            what = "; ".join(filter(None, self._what(each)))
            kind = "" if role in (LEFT_OUT, "ID") else each.reading.kind
            yield Account(each.name, role, kind, width, each.gaps, what)

    def notes(self) -> Iterator[str]:
        used = [each for each in self.fields if each.role == "predictor" and not self._unused(each)]
        reasons: dict[str, list[str]] = {}
        for each in self.fields:
            blank = each.name.startswith(
                ("column ", "__index_level_")
            ) and "IDs" not in self._unused(each)
            if (
                (why := self._unused(each))
                and "data.drop" not in why
                and not (blank and ("empty" in why or each.name[0] == "_"))
            ):
                reasons.setdefault(why, []).append(repr(each.name))
        for why, names in reasons.items():
            plural = (
                why.replace("it is", "they are")
                .replace("it holds", "they hold")
                .replace("it has", "they have")
            )
            yield f"Left out {listed(names, 6)}, because {plural if len(names) > 1 else why}."
        spellings: dict[str, list[str]] = {}
        for each in self.fields:
            if each.reading.remark and each.reading.kind not in (LEFT_OUT, DATE):
                spellings.setdefault(each.reading.remark, []).append(repr(each.name))
        yield from (f"In {listed(names, 3)}: {remark}." for remark, names in spellings.items())
        if dated := [f"{f.name!r} ({self._parts(f)})" for f in used if f.reading.kind == DATE]:
            yield f"Expanded as dates or times: {listed(dated, 4)}."
        coded = [self.made[each.name][0] for each in used if each.reading.kind == CATEGORY]
        if levels := [
            f"{c.name!r} ({len(c.levels)} levels, against {c.levels[0]!r})"
            for c in coded
            if c.levels
        ]:
            yield f"Encoded as categories: {listed(levels, 8 if len(levels) <= 8 else 3)}."
        if pooled := [repr(each.name) for each in used if self._averaged(each)]:
            yield (
                "Levels with one training row or none are predicted with their column's average "
                f"effect, in {listed(pooled, 4)}."
            )

    def warnings(self) -> Iterator[str]:
        fields = sorted(self.fields, key=lambda each: -each.gaps)
        gappy = [each for each in fields if each.gaps and not self._unused(each)]
        if lost := self.survey.unusable + self.dropped:
            where = [
                f"{f.gaps:,} in {f.name!r}" for f in gappy if self.drops or f.role != "predictor"
            ]
            causes = f" ({listed(where, 5)})" * bool(where)
            yield f"Dropped {lost:,} of {self.survey.total:,} rows for missing values{causes}."
        if filled := [
            f"{f.gaps:,} in {f.name!r}" for f in gappy if not self.drops and f.role == "predictor"
        ]:
            yield f"Filled missing values with the training rows' average ({listed(filled, 4)})."
        signs: dict[str, list[str]] = {}
        for each in self.fields:
            if each.suspicion and not self._unused(each):
                signs.setdefault(each.suspicion, []).append(repr(each.name))
        for sign, (first, *others) in signs.items():
            also = f", as {'do' if len(others) > 1 else 'does'} {listed(others, 4)}" * bool(others)
            yield (
                f"Column {first} {sign}{also}. It stays in the fit; name it in data.drop or "
                "data.id if it is no measurement."
            )
        if totals := [
            f"{quoted(label)} in {each.name!r}"
            for each in self.fields
            for label in filter(SUBTOTAL.fullmatch, each.labels)
            if not self.survey.totals or self._is_fitted(each, label)
        ]:
            yield (
                f"Some rows are labelled as totals: {listed(totals, 3)}. They were fitted like the "
                "rest. Remove them if they sum up other rows."
            )
        categories = [
            f for f in self.fields if f.role == "predictor" and f.labels and not f.declared
        ]
        if twins := [
            f"{quoted(a)} and {quoted(b)} in {f.name!r}" for f in categories for a, b in _twins(f)
        ]:
            yield (
                f"Read as one category: {listed(twins, 3)}. A column in data.categorical "
                "keeps them apart."
            )
        if lone := [
            f"{quoted(label)} in {each.name!r}" for each in categories for label in self._lone(each)
        ]:
            yield f"Perhaps misspelt, as each is rare and like another level: {listed(lone, 4)}."

    def _is_fitted(self, each: Field, label: str) -> bool:
        return any(label in [*(c.levels or ()), *c.rare] for c in self.made.get(each.name, ()))

    def _unused(self, each: Field) -> str:
        """Return why a column adds no feature, if it is no target or the like."""
        if each.role != "predictor":
            return each.reading.remark * (each.role == LEFT_OUT)
        if not (columns := self.made[each.name]):
            return "it has too few training rows of any one value"
        return "" if any(column.is_used for column in columns) else "it has one common category"

    def _what(self, each: Field) -> Iterator[str]:
        yield self._unused(each) or (
            self._parts(each)
            if each.reading.kind == DATE and each.name in self.made
            else each.reading.remark
        )
        if self._unused(each):
            return
        first = self.made.get(each.name, [None])[0]
        if first and first.levels and not first.part:
            yield f"{len(first.levels):,} levels, against {quoted(first.levels[0])}"
            yield "not standardised, so that rare levels shrink more" * (not first.scaled)
        if averaged := self._averaged(each):
            yield f"the average effect for {listed([quoted(label) for label in averaged], 5)}"
        if each.gaps and (self.drops or not first):
            yield "rows with a gap are dropped"
        elif each.gaps and first:
            value = f", {first.mean:.6g}" if isinstance(first.mean, float) else ""
            yield (
                f"gaps get the training rows' average{value}"
                + ", and an indicator" * first.indicator
            )
        yield each.suspicion

    def _parts(self, each: Field) -> str:
        return ", ".join(
            filter(None, [each.reading.remark, *(c.part for c in self.made[each.name])])
        )

    def _averaged(self, each: Field) -> list[str]:
        if not each.labels or not self.made.get(each.name):
            return []
        column = self.made[each.name][0]
        known = set(map(folded, set(column.levels or ()) - set(column.rare)))
        return sorted(label for label in each.labels if folded(label) not in known)

    def _lone(self, each: Field) -> list[str]:
        if not self.made[each.name] or len(levels := self.made[each.name][0].levels or []) > 50:
            return []
        rare = [
            label
            for label in self._averaged(each)
            if len(label) > 3 and not re.search(r"\d", label)
        ]
        return [
            label
            for label in rare[:50]
            if get_close_matches(label, set(levels) - set(rare), 1, 0.75)
        ]


def _twins(each: Field) -> Iterator[tuple[str, str]]:
    first: dict[str, str] = {}
    for label in each.labels:
        if (twin := first.setdefault(folded(label), label)) != label:
            yield twin, label
