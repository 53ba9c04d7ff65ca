"""A smooth curve that repeats, such as one over the days of a year."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ridgelab.design.terms.term import Term, Values
from ridgelab.numerics.rows import Array


@dataclass(frozen=True, kw_only=True)
class Season(Term):
    """Cosines and sines. Wave 2k − 1 is the cosine of k turns in a period, and wave 2k its sine."""

    kind = "season"
    is_smooth = True

    period: float
    waves: list[int]
    decay: float

    @property
    def features(self) -> list[str]:
        return [f"{self.name}[{wave}]" for wave in self.waves]

    @property
    def width(self) -> int:
        return len(self.waves)

    def encode(self, values: Values) -> Array:
        phases = values[self.columns[0]]
        waves = np.array(self.waves)
        turns = (waves + 1) // 2
        one_turn = np.exp(2j * np.pi * np.nan_to_num(phases) / self.period)
        powers = np.cumprod(np.broadcast_to(one_turn, (turns.max(), len(phases))), axis=0)[
            turns - 1
        ]
        features = np.where(waves[:, None] % 2, powers.real, powers.imag)
        features *= (turns**-self.decay)[:, None]
        features[:, np.isnan(phases)] = 0
        return features

    def only(self, kept: Array) -> Self:
        return replace(self, waves=np.array(self.waves)[kept].tolist())
