"""Tell free text from IDs, and learn its words from the training rows."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ridgelab.data.terms.words import WORD, Words
from ridgelab.numerics.rows import Array

SAMPLED = 500
FEWEST_WORDS = 3

SHARED = 0.25
"""In text, at least this share of the words occur in more than one row."""


def is_free_text(labels: Sequence[str]) -> bool:
    """Say whether labels that mostly differ are made of several words, which they share."""
    sample = labels[:: -(-len(labels) // SAMPLED)]
    # Codes such as 3f2a-77c1-9b are no words, and nor are the parts of an address on the web.
    spaced = [text for text in sample if " " in text.strip() or not text.isascii()]
    words = [
        word
        for text in spaced
        for word in set(re.findall(WORD, text.lower()))
        if not any(map(str.isdigit, word))
    ]
    if len(words) < FEWEST_WORDS * len(sample):
        return False
    _, counts = np.unique(words, return_counts=True)
    return bool(counts[counts > 1].sum() >= SHARED * len(words))


def words_of(name: str, place: int, labels: Iterable[str], training_rows: Array) -> Words | None:
    """Return the term of a column of text, given the number of training rows with each label."""
    # A text that is repeated counts twice, or a word that only it has would be lost.
    counted = zip(labels, training_rows, strict=True)
    texts = [label for label, rows in counted for _ in range(min(int(rows), 2))]
    return Words.of(name, place, texts)
