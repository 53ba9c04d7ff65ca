"""Draw awkward tables, fit them as `ridgelab fit` does, and check each claim on fresh rows."""

import warnings
import zlib
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import special
from sklearn.model_selection import TimeSeriesSplit

from ridgelab import RidgeRegressor

ROWS = ("independent", "repeated", "grouped", "trending")
COLUMNS = ("numbers", "wide", "gaps", "few values")
TARGETS = ("normal", "skewed", "counts", "rare class", "pure noise")

FRESH = 2000
GROUP = 6


@dataclass(frozen=True)
class Awkward:
    """A kind of table, by its traits."""

    rows: str
    columns: str
    target: str

    def __str__(self):
        return "-".join(vars(self).values())

    def draw(self, seed):
        """Return the training rows and fresh ones. `mean` holds each row's true mean."""
        random = np.random.default_rng([seed, zlib.crc32(str(self).encode())])
        count = 150 if self.columns == "wide" else int(random.choice([300, 600]))
        count *= 2 if self.target == "rare class" else 1
        table, signal = self._columns(random, count + FRESH)
        if self.rows == "grouped":
            table["group"] = np.arange(len(table)) // GROUP
            signal += random.normal(0, 0.5, len(table))[table.group]
        if self.rows == "trending":
            days = np.append(np.arange(count), random.uniform(count, 1.15 * count, FRESH)) / count
            table["day"] = pd.Timestamp("2015-01-01") + pd.to_timedelta(np.ceil(1500 * days), "D")
            signal += _trend(random, days)
        table["mean"], table["y"] = self._targets(random, signal, table.segment == "a")
        training, fresh = table[:count], table[count:]
        if self.rows == "repeated":
            training = training.sample(2 * count, replace=True, random_state=seed)
        return training.reset_index(drop=True), fresh

    def _columns(self, random, count):
        table = pd.DataFrame({"segment": random.choice(list("abc"), count)})
        signal = 0.4 * (table.segment == "b").to_numpy()
        if self.columns == "few values":
            table["arm"] = random.integers(2, size=count)
            return table, signal + 0.3 * table.arm.to_numpy()
        x = random.normal(size=(count, 60 if self.columns == "wide" else 3))
        signal += 0.6 * x[:, 0] + 0.5 * np.sin(2 * x[:, 1])
        if self.columns == "together":
            signal += 2.4 * np.tanh(x).prod(axis=1)
        if self.columns == "gaps":
            is_gap = random.random(count) < random.choice([0.03, 0.2])
            signal += 0.5 * is_gap
            x[is_gap, 0] = np.nan
        return table.join(pd.DataFrame(x).add_prefix("x")), signal

    def _targets(self, random, signal, is_wild):
        noise = random.normal(size=len(signal))
        if self.target == "pure noise":
            return 0.0, noise
        if self.target == "wild":
            return signal, signal + 0.35 * noise + 50 * (random.random(len(signal)) < 0.015)
        if self.target == "normal":
            return signal, signal + np.where(is_wild, 0.7, 0.35) * noise
        if self.target == "skewed":
            spread = np.where(is_wild, random.choice([0.3, 0.8]), 0.3)
            mean = 100 * np.exp(0.7 * signal)
            return mean, mean * np.exp(spread * noise - spread**2 / 2)
        if self.target == "counts":
            mean = np.exp(0.8 * signal - 0.3)
            return mean, random.poisson(mean)
        mean = special.expit(1.5 * signal - 3.3)
        return mean, (random.random(len(signal)) < mean).astype(int)


def _trend(random, times):
    """Return a straight rise, one that levels off, or a random walk."""
    shape = random.integers(3)
    if shape < 2:
        return [1.5 * times, 3 * np.minimum(times, 0.5)][shape] - 1
    return np.interp(times, np.linspace(0, 1.2, 121), random.normal(0, 0.07, 121).cumsum())


KINDS = [Awkward(*traits) for traits in product(ROWS, COLUMNS, TARGETS)]


def fitted(kind, training, **options):
    """Fit with the defaults, and name any groups or time order as a user would."""
    x = training.drop(columns=["y", "mean", "group"], errors="ignore")
    cv = TimeSeriesSplit(9) if kind.rows == "trending" else None
    model = RidgeRegressor(family="auto", effects="auto", cv=cv).set_params(**options)
    return model.fit(x, training.y, groups=training.get("group"))


def claims(kind, seed, **options):
    """Return what one fit claimed, beside what fresh rows showed."""
    training, fresh = kind.draw(seed)
    model = fitted(kind, training, **options)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = model.model_.predictions(
            fresh.drop(columns=["y", "mean", "group"], errors="ignore")
        )
    errors = fresh.y - found.prediction
    covered = 1.0 * fresh.y.between(found.lower, found.upper)
    if kind.target == "rare class":
        covered[:] = np.nan  # its interval is that of a probability
    fifths = pd.qcut(found.prediction.rank(method="first"), 5, labels=False)
    by_segment = (found.prediction - fresh["mean"]).groupby(fresh.segment).mean()
    is_inside = found.prediction.between(found.lower, found.upper) | (found.upper == 0)
    ratio = model.scores_.rmse[0] / np.sqrt(np.mean(errors**2))
    if "median_error" in model.scores_:
        ratio = model.scores_.median_error[0] / errors.abs().median()
    return vars(kind) | {
        "seed": seed,
        "family": model.model_.saved.family.name + " log" * model.model_.saved.about["log"],
        "ratio": ratio,
        "has_remainder": "remainder" in set(model.terms_.kind),
        "coverage": covered.mean(),
        "lowest_fifth": covered[fifths == 0].mean(),
        "highest_fifth": covered[fifths == 4].mean(),
        "of_gaps": covered[fresh.isna().any(axis=1)].mean(),
        "of_the_wild": covered[fresh.segment == "a"].mean(),
        "segment_bias": by_segment["a"] / fresh.y.std(),
        "worst_segment": by_segment.abs().max() / fresh.y.std(),
        "is_sound": bool(is_inside.all() and (found.prediction.min() >= 0 or training.y.min() < 0)),
        "warnings": sorted(set(model.notes_.query("level == 'warning'").code)),
    }
