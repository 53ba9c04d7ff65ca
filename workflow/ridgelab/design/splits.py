"""Split a table's rows as its config asks."""

from dataclasses import dataclass

import numpy as np

from ridgelab.design.dataset import Units
from ridgelab.errors import InputError, Note, note
from ridgelab.numerics.folds import at_random, by_flag, by_group, by_time, time_blocks
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Key
from ridgelab.wording import counted

TRAINING = {"true", "t", "yes", "y", "1", "train", "training"}
TESTING = {"false", "f", "no", "n", "0", "test", "testing"}


@dataclass(frozen=True)
class Partition:
    """The keys of the config's section `data` that say how rows are split."""

    split: str
    test_fraction: float
    folds: int
    split_seed: int
    train_flag: bool | str

    def deal(self, rows: int, key: Key | None) -> tuple[Array, Note]:
        """Return each row's part, and a note on how they were chosen."""
        if key is None or self.split == "random":
            parts = at_random(rows, self.test_fraction, self.folds, self.split_seed)
            return parts, note("random_split")
        if self.split == "flag":
            return self._by_flag(key)

        count = len(np.unique(key.values))
        if count < (3 if self.test_fraction else 2):
            raise InputError(
                f"Column {key.name!r} has only {counted(count, 'distinct value')}, too few to "
                f"split by {self.split}."
            )
        if key.labels is None:
            parts = by_time(key.values, self.test_fraction, self.folds)
            return parts, note("time_split", column=key.name)
        _, groups = np.unique(key.ranks(), return_inverse=True)
        parts = by_group(groups, self.test_fraction, self.folds, self.split_seed)
        return parts, note("group_split", column=key.name)

    def units(self, numbers: Array, key: Key | None) -> Units:
        """Say which rows every resampling must keep together."""
        if key is None or self.split not in ("group", "time"):
            return Units(numbers)
        if key.labels is None:
            return Units(numbers, codes=time_blocks(key.values), ordered=True)
        return Units(numbers, codes=key.ranks(), group=key.name)

    def _by_flag(self, key: Key) -> tuple[Array, Note]:
        labels = key.labels or []
        training = self._training_labels(key.name, labels)
        is_training = np.isin(labels, training)[key.values.astype(int)]
        parts = by_flag(is_training, self.folds, self.split_seed)
        return parts, note("flag_split", column=key.name, flag=training[0])

    def _training_labels(self, column: str, labels: list[str]) -> list[str]:
        flag = str(self.train_flag).casefold().removesuffix(".0")
        # YAML has already turned an unquoted yes or no into a boolean.
        spellings = {"auto": TRAINING, "true": TRAINING, "false": TESTING}.get(flag, {flag})
        training = [label for label in labels if label.casefold() in spellings]

        found = {label.casefold() for label in labels}
        has_other_values = bool(found - TRAINING - TESTING)
        is_named_for_testing = any(word in column.casefold() for word in ("test", "hold", "valid"))
        may_mark_test_rows = is_named_for_testing and not found & {"train", "training"}
        if not training or (flag == "auto" and (has_other_values or may_mark_test_rows)):
            shown = ", ".join(repr(label[:30]) for label in labels[:6])
            raise InputError(
                f"Column {column!r} holds {shown}. Set data.train_flag to the value that "
                "marks a training row."
            )
        return training
