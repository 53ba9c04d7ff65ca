"""Free text, as its words and its pairs of words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, in which each character counts as a word."""

MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
"""Accents and the vowels of Indian scripts, which belong to words but are no letters to Python."""

EMOJI = "[\u231a-\u23ff\u2600-\u27bf\u2b05-\u2b55\U0001f000-\U0001f3fa\U0001f400-\U0001faff]"
"""Each is a word, whatever its tone of skin."""

WRITTEN = rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{MARKS}])+"
WORD = f"{EMOJI}|{WRITTEN}"

MOST_WORDS = 100_000

EMOJI_WEIGHT = 1.0
"""An emoji speaks for its whole text, so it counts the same in a long one as in a short one."""


def _vectoriser(word: str, **options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow, and seldom needed

    return TfidfVectorizer(token_pattern=word, ngram_range=(1, 2), sublinear_tf=True, **options)


@dataclass(frozen=True, kw_only=True)
class Words(Term):
    """The TF-IDF of each word, and of each pair of neighbours, that two training texts have."""

    kind = "words"
    is_sparse = True
    penalty_step = 0.4

    standardized: bool = False
    words: list[str]

    rarities: list[float]
    """The inverse document frequency of each word."""

    @classmethod
    def of(cls, name: str, place: int, texts: Sequence[str]) -> "Words | None":
        """Learn the words of some texts, unless no two of them share one."""
        try:
            fitted = _vectoriser(WORD, min_df=2, max_features=MOST_WORDS).fit(texts)
        except ValueError:
            return None
        return cls(
            name=name,
            columns=(place,),
            words=fitted.get_feature_names_out().tolist(),
            rarities=fitted.idf_.round(4).tolist(),
        )

    @property
    def features(self) -> list[str]:
        return [f"{self.name}:{word}" for word in self.words]

    @property
    def width(self) -> int:
        return len(self.words)

    @property
    def labels(self) -> list[str]:
        return self.words

    def encode(self, values: Values) -> Array:
        features = self._fitted.transform(values[self.columns[0]])
        features.data[self._is_emoji[features.indices]] = EMOJI_WEIGHT
        return features.T

    @cached_property
    def _is_emoji(self) -> Array:
        return np.array([bool(re.fullmatch(EMOJI, word)) for word in self.words])

    @cached_property
    def _fitted(self) -> Any:
        # To a model that has learnt no emoji, the words on each side of one are neighbours.
        vectoriser = _vectoriser(WORD if self._is_emoji.any() else WRITTEN, vocabulary=self.words)
        vectoriser.idf_ = np.array(self.rarities)
        return vectoriser
