"""Free text, as its words and its pairs of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ridgelab.data.terms.term import Term, Values
from ridgelab.numerics.rows import Array

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, in which each character counts as a word."""

MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
"""Accents and the vowels of Indian scripts, which belong to words but are no letters to Python."""

WORD = rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{MARKS}])+"

MOST_WORDS = 100_000


def _vectoriser(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow, and seldom needed

    return TfidfVectorizer(token_pattern=WORD, ngram_range=(1, 2), sublinear_tf=True, **options)


@dataclass(frozen=True, kw_only=True)
class Words(Term):
    """The TF-IDF of each word, and of each pair of neighbours, that two training texts have."""

    kind = "words"
    is_sparse = True

    standardized: bool = False
    words: list[str]

    rarities: list[float]
    """Their inverse document frequencies."""

    @classmethod
    def of(cls, name: str, place: int, texts: Sequence[str]) -> "Words | None":
        """Learn the words of some texts, unless no two of them share one."""
        try:
            fitted = _vectoriser(min_df=2, max_features=MOST_WORDS).fit(texts)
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
        return self._fitted.transform(values[self.columns[0]]).T

    @cached_property
    def _fitted(self) -> Any:
        vectoriser = _vectoriser(vocabulary=self.words)
        vectoriser.idf_ = np.array(self.rarities)
        return vectoriser
