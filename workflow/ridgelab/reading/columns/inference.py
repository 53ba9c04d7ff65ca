"""Settle what a column of text is, from the profile of all its cells."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from ridgelab.config.schema import Dialect
from ridgelab.reading.columns import dates, questions
from ridgelab.reading.columns.column_types import CATEGORY, DATE, NUMBER, Reading, Reason, left_out
from ridgelab.reading.columns.profile import Profile, Sighting
from ridgelab.reading.table import Ambiguities

MOST_CLASSES = 50
"""A target with more different texts than this was hardly meant as classes."""

MOST_STEPS = 20
"""A scale such as 1, 2, 3 and 4+ has at most this many."""

MOST_DEFERRED = 200_000
"""A shard with more cells in a column than this settles that column alone."""

CODE = re.compile(r"[A-Z]([A-Z\d./ -].*)?\d.*")
"""A text such as A/5 21171 or C536379, which no measurement is written as."""

SUFFIXED_CODE = re.compile(r"\d{4,}[A-Z]{1,2}")
MOST_UNITS = 3
"""85123A is a code too, among more different endings than K, M and B."""


@dataclass(frozen=True)
class Inference:
    """Settles the columns of one file, and records in `problems` what it cannot."""

    dialect: Dialect
    problems: Ambiguities
    separator: str = ""

    marks: set[str] = field(default_factory=set)
    """The decimal marks that the file's numbers show."""

    has_lists: bool = False
    """Whether a column is like "1,3" between commas, which shows nothing for certain."""

    levels: set[str] = field(default_factory=set)
    """The texts that some column of words has."""

    defers: bool = False
    """Whether the file is one of several, which may settle what it leaves open."""

    def informed_by(self, profiles: Collection[Profile]) -> "Inference":
        """Return the settings with what all the file's columns show of its spelling."""
        marked = [
            profile
            for profile in profiles
            if profile.marks and 2 * profile.not_numbers.count < profile.present
        ]
        sure = [each for each in marked if self.separator != "," or not _is_like_lists(each)]
        worded = [each for each in profiles if each.is_mostly_text and each.has_few_texts]
        return replace(
            self,
            marks={mark for profile in sure for mark in profile.marks},
            has_lists=len(sure) < len(marked),
            levels={text for profile in worded for text in profile.distinct},
        )

    def predictor(self, name: str, profile: Profile) -> Reading:
        """Settle a column that may be of any kind."""
        if profile.is_symbolic:
            return Reading(CATEGORY)
        if not profile.present:
            # A word such as "none" is a level if another file has other words in this column.
            has_levels = len(profile.distinct) > 1 or self.defers
            return Reading(CATEGORY) if has_levels else left_out(Reason.EMPTY)
        if profile.is_elapsed:
            return self.elapsed(name, profile, may_drop=True)
        if profile.shapes.are_seasons and not profile.pattern:
            return Reading(CATEGORY)
        if self._holds_dates(profile):
            return self.date(name, profile, may_drop=True)

        texts = len(profile.distinct)
        texts_repeat = profile.has_few_texts and texts <= max(10, profile.present / 2)
        if profile.has_one_unit and not texts_repeat:
            return self.measurement(name, profile)
        if self._is_scale(profile):
            is_mostly_numbers = 2 * profile.not_numbers.count < profile.present
            return Reading(CATEGORY, remark="text_among_numbers" if is_mostly_numbers else "")
        are_lists = profile.mark == "." and profile.has_other_mark and _is_like_lists(profile)
        if are_lists or _holds_codes(profile):
            return Reading(CATEGORY)

        strays = len(profile.not_numbers.texts)
        is_measured = strays <= 3 and texts > strays + questions.MEASURED
        if is_measured or not profile.is_mostly_text:
            return self.number(name, profile, may_drop=True)
        if profile.has_other_mark and not texts_repeat:
            return self.number(name, profile, may_drop=True)
        return Reading(CATEGORY)

    def target(self, name: str, profile: Profile) -> Reading:
        """Settle a column that holds numbers or classes."""
        if profile.is_symbolic or (self.defers and profile.distinct and not profile.present):
            return Reading(CATEGORY)
        if profile.is_elapsed:
            return self.elapsed(name, profile)
        strays = profile.not_numbers
        is_words = profile.is_mostly_text and not profile.units and not profile.marks
        if is_words and len(profile.distinct) > MOST_CLASSES:
            self.problems.add(f"{strays.first}. The target must be numeric.")
        if is_words or _holds_numbered_classes(profile):
            return Reading(CATEGORY)
        return self.measurement(name, profile)

    def amount(self, name: str, profile: Profile, role: str) -> Reading:
        """Settle a column of weights or of exposures, whose values are needed at once."""
        if profile.is_elapsed:
            return self.elapsed(name, profile)
        if profile.is_mostly_text and not profile.units and not profile.marks:
            self.problems.add(f"{profile.not_numbers.first}. The {role} must be numeric.")
            return Reading(CATEGORY)
        return replace(self, defers=False).measurement(name, profile)

    def measurement(self, name: str, profile: Profile) -> Reading:
        """Settle a column that must be numeric. One word after every number is its unit."""
        if profile.is_elapsed:
            return self.elapsed(name, profile)
        if profile.has_one_unit:
            profile = replace(profile, not_numbers=Sighting())
        return self.number(name, profile)

    def clock(self, name: str, profile: Profile) -> Reading:
        """Settle a column that the user says is a date, or that orders the rows."""
        if profile.is_elapsed:
            return self.elapsed(name, profile)
        spelling = self._date_spelling(profile)
        if spelling and (profile.not_numbers.count or not profile.not_dates[spelling].count):
            return self.date(name, profile)
        return self.number(name, profile)

    def number(self, name: str, profile: Profile, may_drop: bool = False) -> Reading:
        """Settle the decimal mark and the unit of a column of numbers."""
        strays = profile.not_numbers
        if strays.count and profile.has_other_mark:
            questions.refuse_other_mark(name, profile, self.dialect, self.problems)
        elif strays.count:
            self._refuse_strays(name, profile, strays, "a number", may_drop)
        else:
            questions.refuse_mixed_units(name, profile, self.problems, may_drop)

        mark = profile.mark or self._shown_mark(profile)
        is_open = mark is None and self._defers(profile)
        mark = mark or self._usual_mark(profile)
        if mark is None and not is_open:
            questions.ask_for_mark(name, profile, self.problems)
        matters = bool(profile.marks or profile.ambiguous)
        return Reading(
            NUMBER,
            spelling=mark or ".",
            remark="decimal_commas" if mark == "," and matters else "",
            unit="" if strays.count else next(iter(profile.units), ""),
            matters=matters,
            is_open=is_open,
        )

    def elapsed(self, name: str, profile: Profile, may_drop: bool = False) -> Reading:
        """Settle a column of durations, which are numbers of seconds."""
        if (strays := profile.not_dates[dates.ELAPSED]).count:
            self._refuse_strays(name, profile, strays, "a duration like the others", may_drop)
        return Reading(NUMBER, dates.ELAPSED, remark="in_seconds")

    def date(self, name: str, profile: Profile, may_drop: bool = False) -> Reading:
        """Settle the spelling, the century and the offsets from UTC of a column of dates."""
        spelling = self._date_spelling(profile)
        assert spelling
        reading = self._spelt_date(name, profile, spelling, may_drop)
        reading = replace(reading, offsets=profile.offsets.get(spelling, ()))
        if not (years := profile.short_years.get(spelling)):
            return reading
        century = dates.century_of(years, name)
        if century is None:
            self.problems.add(
                f"{profile.shapes.first}, and its years of two digits span a century or more. "
                "Write them with four."
            )
            return reading
        taken = sorted(century + (year - century) % 100 for year in years)
        return replace(reading, century=century, years=tuple(taken))

    def _spelt_date(self, name: str, profile: Profile, spelling: str, may_drop: bool) -> Reading:
        strays = profile.not_dates[spelling]
        may_defer = self._defers(profile) and not strays.count
        question = profile.shapes.question() if self.dialect.date_format == "auto" else None
        if question:
            if not may_defer:
                self.problems.add(*question, cause=question[1], column=name)
            return Reading(DATE, spelling, is_open=may_defer)
        if spelling == dates.TIME and profile.shapes.are_durations:
            return Reading(DATE, dates.DURATION, remark="durations")
        if strays.count:
            self._refuse_strays(name, profile, strays, "a date like the others", may_drop)
        if spelling not in dates.OTHER_ORDER:
            return Reading(DATE, spelling)

        is_given = dates.order_in(self.dialect.date_format) is not None
        is_shown = profile.orders[dates.DAY_FIRST] != profile.orders[dates.MONTH_FIRST]
        if not (is_shown or profile.either_order.count):
            return Reading(DATE, spelling if is_given else dates.NO_ORDER)
        is_settled = is_given or is_shown or profile.is_dotted
        if not (is_settled or may_defer):
            questions.ask_for_order(name, profile, self.problems)
        is_open = may_defer and not is_settled
        return Reading(DATE, spelling, remark=spelling, matters=True, is_open=is_open)

    def _defers(self, profile: Profile) -> bool:
        return self.defers and profile.present <= MOST_DEFERRED

    def _refuse_strays(
        self, name: str, profile: Profile, strays: Sighting, expected: str, may_drop: bool
    ) -> None:
        questions.refuse_strays(
            name,
            profile,
            strays,
            self.problems,
            expected=expected,
            may_drop=may_drop,
            levels=self.levels,
        )

    def _holds_dates(self, profile: Profile) -> bool:
        spelling = self._date_spelling(profile)
        if not spelling:
            return False
        # Levels such as "Jan 10" and "Never" repeat, and some are no dates.
        repeats = profile.has_few_texts and 3 * len(profile.distinct) < profile.present
        if repeats and profile.not_dates[spelling].count > 1:
            return False
        return bool(profile.not_numbers.count) or spelling == profile.pattern

    def _is_scale(self, profile: Profile) -> bool:
        """1, 2, 3 and "4+" or "other" are levels, as are 1, 2 and "1,2" beside decimal points."""
        if len(profile.distinct) > min(MOST_STEPS, profile.present / 3):
            return False
        is_listing = set(profile.marks) == {","} and "." in self.marks and not profile.mark
        strays = profile.not_numbers
        has_words = strays.count > max(1, profile.present / 50)
        are_words = strays.count and not re.search(r"\d", "".join(strays.texts))
        has_few_steps = strays.count > 1 or len(profile.distinct) <= questions.MEASURED
        return bool(is_listing or profile.has_grades or has_words or (are_words and has_few_steps))

    def _date_spelling(self, profile: Profile) -> str | None:
        """Return the spelling that leaves the fewest cells over, if it reads most of them."""
        if not profile.not_dates:
            return None
        given = (profile.pattern, dates.order_in(self.dialect.date_format))
        best = min(
            [spelling for spelling in profile.not_dates if spelling != dates.ELAPSED],
            key=lambda spelling: (profile.not_dates[spelling].count, spelling not in given),
        )
        return best if 2 * profile.not_dates[best].count < profile.present else None

    def _shown_mark(self, profile: Profile) -> str | None:
        """Return the decimal mark that the column's own cells show, or else the file's."""
        shown = set(profile.marks) or self.marks
        if len(shown) == 1 and (profile.marks or profile.ambiguous):
            return next(iter(shown))
        return None if profile.ambiguous else "."

    def _usual_mark(self, profile: Profile) -> str | None:
        """Return the mark that a column of numbers like 1.234 has nearly always, if any."""
        if profile.marks:
            return None
        if set(profile.ambiguous) == {"."} and not profile.looks_grouped:
            return "."
        is_between_commas = self.separator == "," and not self.has_lists
        if set(profile.ambiguous) == {","} and (profile.looks_grouped or is_between_commas):
            return "."
        return None


def _is_like_lists(profile: Profile) -> bool:
    return all(re.fullmatch(r"\d(,\d)*", text) for text in profile.distinct)


def _holds_codes(profile: Profile) -> bool:
    """Say whether whole numbers stand among many codes with letters, as tickets do."""
    texts = profile.not_numbers.texts
    codes = sum(bool(CODE.fullmatch(text)) for text in texts)
    if len(profile.units) > MOST_UNITS:
        codes += sum(bool(SUFFIXED_CODE.fullmatch(text)) for text in texts)
    has_fractions = sum(profile.marks.values()) > profile.not_numbers.count
    return codes > max(questions.MOST_LISTED, len(texts) / 2) and not has_fractions


def _holds_numbered_classes(profile: Profile) -> bool:
    """Say whether a target is like "1. Yes" and "2. No", or like 0 and "1+"."""
    if profile.has_one_unit or (profile.has_other_mark and not profile.with_words.count):
        return False
    strays = profile.not_numbers.count
    if len(profile.distinct) == 2:
        return strays > 1
    return strays == profile.present > 2 * len(profile.distinct) and profile.has_few_texts
