"""The pass that converts a table's cells, and checks and counts them on the way."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ridgelab.errors import InputError, note
from ridgelab.numerics.rows import LARGEST, Array, require_size
from ridgelab.reading.column import Key
from ridgelab.reading.columns import questions
from ridgelab.reading.columns.column_types import CATEGORY, LEFT_OUT, NUMBER, Reason, left_out
from ridgelab.reading.columns.schema import (
    EXPOSURE,
    KEY,
    LEVELS,
    MOST_LABELS,
    WEIGHT,
    Converter,
    Schema,
)
from ridgelab.reading.columns.survey import Field, Holes, Survey, Tally
from ridgelab.reading.table import Ambiguities, Block, Table
from ridgelab.wording import setting

MOST_NAMED = 9

MOST_RECODED = 20_000
LARGEST_CODE = 1_000_000
"""In a shard of so few rows, a few whole numbers up to this may turn out to be levels."""


class ConversionPass:
    """Converts blocks, records what is wrong with them in `problems`, and ends in a survey."""

    def __init__(
        self, table: Table, schema: Schema, converter: Converter, problems: Ambiguities
    ) -> None:
        self.table = table
        self.schema = schema
        self.places = schema.places
        self.converter = converter
        self.problems = problems

        self.stored_places = [*converter.predictors, *converter.targets]
        self.tally = Tally(len(self.stored_places) + 1)
        self.rows_met = 0
        self.weightless = 0
        self.lacking: Counter[int] = Counter()
        self.text_counts: dict[int, Counter[float]] = {
            place: Counter() for place in converter.open_places
        }
        self.holes: list[Holes] = []
        self.row_numbers: list[Array] = []
        self.keys: list[Array] = []
        self.exposures: list[Array] = []

    def stored(self, block: Block) -> Array:
        """Return the matrix of a block's usable rows."""
        converter = self.converter
        require_size(self.tally.rows + len(block.rows), len(converter.predictors))
        every = converter.values(block)
        usable = converter.usable(every)
        self._count_unusable(block, every)
        if not usable.any():
            return every[:EXPOSURE, :0]
        values = every if usable.all() else every[:, usable]

        start = self.tally.rows
        gaps_before = self.tally.gaps.copy()
        with np.errstate(invalid="ignore"):  # infinite values are refused below
            self.tally.add(converter.guessed(values)[:EXPOSURE])
        self._check_sizes(block, every)
        self._mark_holes(start, values, gappy=np.flatnonzero(self.tally.gaps > gaps_before))
        for place, counts in self.text_counts.items():
            codes = values[converter.slots[place]]
            counts.update(codes[~np.isnan(codes)].tolist())

        self.row_numbers.append(block.rows[usable] - self.table.skipped)
        if self.places.key is not None:
            self.keys.append(values[KEY].copy())
        if self.places.exposure is not None:
            self._check_exposure(self.places.exposure, block, every[EXPOSURE], usable)
            self.exposures.append(values[EXPOSURE].copy())
        return values[:EXPOSURE]

    def require_rows(self) -> None:
        """Refuse a table with fewer than two usable rows."""
        if not self.rows_met:
            raise InputError(f"The table has a header but no rows. {self.table.hint}".strip())
        if self.tally.rows >= 2:
            return
        sentences = [
            f"Only {self.tally.rows} of {self.rows_met:,} rows can be fitted, and a fit needs at "
            "least 2."
        ]
        for place, count in (+self.lacking).items():
            sentences.append(f"Column {self.schema.names[place]!r} lacks {count:,} values.")
        if self.weightless:
            sentences.append(f"{self.weightless:,} rows have weight 0.")
        if self.table.cause_of_gaps:
            sentences.append(self.table.cause_of_gaps)
        raise InputError(" ".join(sentences))

    def survey(self) -> Survey:
        """Return all that was found, once every block has passed."""
        tally = self.tally
        notes = list(self.table.notes)
        if self.weightless:
            notes.append(note("left_out_weightless", rows=self.weightless))
        counted = Survey(
            fields=[],
            targets=[self.schema.names[place] for place in self.places.targets],
            rows=np.empty(0, np.uint32),
            total=self.rows_met,
            unusable=self.rows_met - tally.rows - self.weightless,
            notes=notes,
        )
        if not tally.rows:
            return counted
        self._refuse_tiny_values()

        fields = self._fields()
        numeric = {
            slot: self.schema.names[place]
            for slot, place in enumerate(self.stored_places)
            if self.schema.readings[place].kind == NUMBER
        }
        labels = {label for field in fields for label in field.labels}
        first_target = len(self.converter.predictors)
        ends_in_sums, on_sums = questions.sums(tally, numeric, first_target)
        return replace(
            counted,
            fields=fields,
            rows=np.concatenate(self.row_numbers).astype(np.uint32),
            totals=[tally.rows - 1] if ends_in_sums else [],
            key=self._key(),
            notes=[*notes, *questions.missing_codes(tally, numeric, labels), *on_sums],
            truth=self.table.truth if counted.targets == ["y"] else None,
            exposure=np.concatenate(self.exposures) if self.exposures else None,
            holes=self.holes,
            matrix=self.table.matrix,
            operator=self.table.operator,
            separator=self.table.separator,
            marks="".join(sorted(self.schema.marks)),
        )

    def _count_unusable(self, block: Block, values: Array) -> None:
        is_whole = np.ones(len(block.rows), bool)
        for place in self.converter.needed:
            absent = np.isnan(values[self.converter.slots[place]])
            self.lacking[place] += int(absent.sum())
            is_whole &= ~absent
        self.rows_met += len(block.rows)
        self.weightless += int((is_whole & (values[WEIGHT] == 0)).sum())

        negative = values[WEIGHT] < 0
        if self.places.weight is not None and negative.any():
            cells = self.converter.cells(self.places.weight, block)
            self.problems.add(f"{cells.quote(negative)}: a negative weight.", cause="weight")

    def _check_exposure(self, place: int, block: Block, exposure: Array, usable: Array) -> None:
        refused = usable & ~((exposure > 0) & (exposure <= LARGEST))
        if refused.any():
            self.problems.add(
                f"{self.converter.cells(place, block).quote(refused)}. An exposure must be above "
                "zero and finite, since its logarithm is the offset. Correct such rows.",
                cause="exposure",
            )

    def _check_sizes(self, block: Block, values: Array) -> None:
        sizes = np.fmax(-self.tally.block_lows[-1], self.tally.block_highs[-1])
        for slot in np.flatnonzero(sizes > LARGEST):
            place = [*self.stored_places, self.places.weight or 0][slot]
            cells = self.converter.cells(place, block)
            marked = np.abs(values[slot]) > LARGEST
            texts = [cells.shown(row) for row in np.flatnonzero(marked)[:MOST_NAMED].tolist()]
            self.problems.add(
                f"{cells.quote(marked)}. Values must be finite, and at most {LARGEST:g} in size. "
                f"List it in {setting('data.missing')}, or correct it.",
                *(("missing", text) for text in texts),
                cause="too large",
                column=cells.name,
            )

    def _refuse_tiny_values(self) -> None:
        sizes = np.fmax(-self.tally.low, self.tally.high)[: len(self.stored_places)]
        for slot in np.flatnonzero((sizes > 0) & (sizes < 1 / LARGEST)):
            name = self.schema.names[self.stored_places[slot]]
            self.problems.add(
                f"Every value in column {name!r} is below {1 / LARGEST:g} in size. Give it in "
                "smaller units.",
                cause="too small",
                column=name,
            )
        self.problems.refuse()

    def _mark_holes(self, start: int, values: Array, gappy: Array) -> None:
        converter = self.converter

        def keep(marks: dict[int, Array], labelled: bool) -> None:
            if marks:
                names = [converter.names[place] for place in marks]
                bits = np.packbits(list(marks.values()), axis=1)
                self.holes.append(Holes(start, values.shape[1], names, bits, labelled))

        keep({self.stored_places[slot]: np.isnan(values[slot]) for slot in gappy}, labelled=False)
        like_gaps = LEVELS.intersection(converter.missing)
        with_na = {}
        for place, known in converter.labels.items():
            if codes := [known[label] for label in like_gaps if label in known]:
                with_na[place] = np.isin(values[converter.slots[place]], codes)
        keep(with_na, labelled=True)

    def _key(self) -> Key | None:
        place = self.places.key
        if place is None:
            return None
        is_category = self.schema.readings[place].kind == CATEGORY
        groups = list(self.converter.labels[place]) if is_category else None
        return Key(self.schema.names[place], groups, np.concatenate(self.keys))

    def _fields(self) -> list[Field]:
        tally = self.tally
        slots = {place: slot for slot, place in enumerate(self.stored_places)}
        extents = list(zip(tally.low, tally.mean, tally.high, strict=True))
        undeclared = {
            slot: self.schema.names[place]
            for slot, place in enumerate(self.converter.predictors)
            if self.schema.readings[place].kind == NUMBER and place not in self.places.declared
        }
        signs = self._signs(undeclared, index={slots.get(place, -1) for place in self.table.index})
        row_names = {
            place
            for place in self.places.unnamed
            if slots.get(place) in undeclared and (tally.sampled(slots[place]) % 1 == 0).all()
        }

        fields = []
        for place, name in enumerate(self.schema.names):
            reading = self.schema.readings[place]
            role = self.places.role(place)
            slot = slots.get(place, -1)
            labels = []
            if reading.kind == CATEGORY and slot >= 0:
                labels = list(self.converter.labels.get(place, ()))
            if not role and place in row_names:
                reading = left_out(Reason.ROW_NAMES)
            elif not role and len(labels) > MOST_LABELS and not reading.is_text:
                reading = left_out(Reason.IDS)
                labels = []
            is_stored_predictor = slot >= 0 and not role
            field = Field(
                name=name,
                reading=reading,
                role=role or (LEFT_OUT if reading.kind == LEFT_OUT else "predictor"),
                slot=slot if is_stored_predictor else -1,
                labels=labels,
                declared=self._declared(place) if is_stored_predictor else "",
                gaps=int(tally.gaps[slot]) if is_stored_predictor else self.lacking[place],
                suspicion=signs.get(slot, ""),
                extent=extents[slot] if slot >= 0 else (0, 0, 0),
            )
            fields.append(self._with_texts(field, place) if self.problems.is_shard else field)
        return fields

    def _signs(self, undeclared: dict[int, str], index: set[int]) -> dict[int, str]:
        signs = dict(questions.signs_of_ids(self.tally, undeclared, index))
        if len(self.converter.predictors) > 1:
            return signs
        # The only predictor is meant as one, as the x of a curve is.
        return {slot: sign for slot, sign in signs.items() if sign == "dates"}

    def _declared(self, place: int) -> str:
        if place in self.places.declared:
            return "config"
        is_typed = self.table.types and pa.types.is_dictionary(self.table.types[place])
        return "type" if is_typed or place == self.places.series else ""

    def _with_texts(self, field: Field, place: int) -> Field:
        """Keep the texts of a column that the other shards may show to mean something else."""
        if field.reading.is_open:
            counts = self.text_counts[place]
            known = self.converter.labels[place]
            return replace(field, texts={text: counts[code] for text, code in known.items()})

        profile = self.schema.profiles.get(place)
        is_inferred = field.role in ("predictor", "target") and not field.declared
        if not (profile and is_inferred and profile.has_few_texts):
            return field
        texts = dict(profile.distinct)
        if field.reading.kind == CATEGORY:
            return replace(field, texts=texts)
        if field.reading.kind != NUMBER or self.rows_met > MOST_RECODED:
            return field
        values = field.reading.values_of(list(texts))
        are_codes = (values >= 0) & (values <= LARGEST_CODE) & (values == np.round(values))
        differ = len(set(values.tolist())) == len(texts)
        return replace(field, texts=texts) if are_codes.all() and differ else field
