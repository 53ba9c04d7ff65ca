"""Draw tables whose truth is known, fit them, and gather what the product claimed."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn import metrics

from ridgelab import RidgeClassifier, RidgeRegressor

COLUMNS = ["a", "b", "c"]
GROUP = 8
POWER = 1.5
SLOPES = {"noise": [0, 0, 0], "weak": [0.15, 0, 0]}
USUAL_SLOPES = [0.5, -0.3, 0]


@dataclass(frozen=True)
class World:
    """`family` may be log. `rows` are plain, weights or groups. `kind` says what is hard."""

    family: str
    rows: str
    kind: str

    def __str__(self):
        return f"{self.family}-{self.rows}-{self.kind}"

    @property
    def slopes(self):
        return np.array(SLOPES.get(self.kind, USUAL_SLOPES))

    def draw(self, random, count):
        """Return X, y and what else `fit` takes. A copula ties a group's errors together."""
        groups = np.arange(count) // GROUP
        x = random.normal(size=(count, 3))
        latent = random.normal(size=count)
        if self.rows == "groups":
            x = (x + random.normal(size=x.shape)[groups]) / np.sqrt(2)
            latent = (latent + random.normal(size=count)[groups]) / np.sqrt(2)
        if self.kind == "skewed":
            x[:, 1] = np.exp(x[:, 1]) / 2
        y = self._targets(x @ self.slopes, latent)
        more = {
            "plain": {},
            "weights": {"sample_weight": 1000 * random.lognormal(0, 0.7, count)},
            "groups": {"groups": groups},
        }[self.rows]
        return pd.DataFrame(x, columns=COLUMNS), y, more

    def _targets(self, eta, latent):
        uniform = special.ndtr(latent)
        if self.family == "binomial":
            return (uniform < special.expit(eta - 2.5 * (self.kind == "rare"))).astype(int)
        if self.family == "poisson":
            mean = np.exp(eta + (-2 if self.kind == "rare" else 1.5))
            if self.kind == "overdispersed":
                return stats.nbinom.ppf(uniform, 2, 2 / (2 + mean))
            return stats.poisson.ppf(uniform, mean)
        if self.family == "log":
            return np.exp(eta + latent / 2)
        if self.family == "gamma":
            return stats.gamma.ppf(uniform, 2, scale=np.exp(eta) / 2)
        if self.family == "tweedie":
            return _tweedie(eta, uniform)
        if self.family == "multinomial":  # the classes' η are 0, η and −η
            cumulative = special.softmax([0 * eta, eta, -eta], axis=0).cumsum(axis=0)
            return (uniform > cumulative[:2]).sum(axis=0)
        return eta + latent

    def estimator(self, **options):
        if self.family in ("binomial", "multinomial"):
            return RidgeClassifier(**options)
        if self.family == "log":
            return RidgeRegressor(log_target=True, **options)
        if self.family == "tweedie":
            return RidgeRegressor(family="tweedie", power=POWER, **options)
        return RidgeRegressor(family=self.family, **options)

    def loss(self, y, predicted):
        """Return the mean of what the headline score is made of."""
        if self.family == "binomial":
            return -2 * np.log(np.where(y, predicted, 1 - predicted)).mean()
        if self.family == "poisson":
            return 2 * (special.xlogy(y, y / predicted) - y + predicted).mean()
        if self.family == "gamma":
            return metrics.mean_gamma_deviance(y, predicted)
        if self.family == "tweedie":
            return metrics.mean_tweedie_deviance(y, predicted, power=POWER)
        return np.square(y - predicted).mean()


def _tweedie(eta, uniform):
    """Add up a Poisson number of exponential amounts, whose power is 1.5."""
    root = np.exp(eta / 2)
    counts = stats.poisson.ppf(uniform, root)
    # Where the uniform lies within its count's step is uniform again, and independent of it.
    rest = (uniform - stats.poisson.cdf(counts - 1, root)) / stats.poisson.pmf(counts, root)
    amounts = stats.gamma.ppf(rest.clip(1e-12, 1 - 1e-12), np.maximum(counts, 1), scale=root)
    return amounts * (counts > 0)


def claims(world, draws, rows=320, **options):
    """Return a row for each draw, with each claim beside what fresh rows showed."""
    random = np.random.default_rng(0)
    return pd.DataFrame(_one_draw(world, random, rows, options) for _ in range(draws))


def _one_draw(world, random, rows, options):
    x, y, more = world.draw(random, rows)
    if world.kind == "far row":
        x.iloc[0, 0] = random.choice([-40, 40])
    model = world.estimator(**options).fit(x, y, **more)
    new_x, new_y, _ = world.draw(random, 2000)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        found = model.model_.predictions(new_x)
        own = model.model_.predict(x)

    codes = set(model.notes_.code)
    plain = model.intervals_.query("model == 'least_squares' and feature in @COLUMNS")
    slopes = world.slopes[: len(plain)]
    promised = plain.lower.notna()
    if "narrow_intervals" in codes:
        promised &= plain.effective_units >= 15
    covered = ((plain.lower < slopes) & (slopes < plain.upper))[promised].mean()
    score = model.scores_.iloc[0]
    weights = more.get("sample_weight")
    return {
        "coefficients_covered": covered,
        "rows_covered": ((found.lower <= new_y) & (new_y <= found.upper)).mean(),
        "loss": score.get("deviance", score.rmse**2),
        "fresh_loss": world.loss(new_y, found.prediction),
        "auc": score.get("auc"),
        "fresh_auc": _auc(new_y, found.prediction) if world.family == "binomial" else np.nan,
        "mean_ratio": np.average(own, weights=weights) / np.average(y, weights=weights),
        "mean_error": found.prediction.mean() - new_y.mean(),
        "deviation": new_y.std(),
        "names_a_row": bool(codes & {"dominant_row", "one_row_makes_the_score", "far_row"}),
        "warnings": set(model.notes_.query("level == 'warning'").code),
    }


def claims_on_classes(world, draws, rows=320):
    """Return the same for several classes, which have no fit without a penalty."""
    random = np.random.default_rng(0)
    found = []
    for _ in range(draws):
        x, y, more = world.draw(random, rows)
        model = world.estimator().fit(x, y, **more)
        new_x, new_y, _ = world.draw(random, 2000)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            probabilities = model.predict_proba(new_x)
        fresh = {
            "log_loss": metrics.log_loss(new_y, probabilities),
            "accuracy": np.mean(probabilities.argmax(axis=1) == new_y),
        }
        score = model.scores_.iloc[0]
        idle = model.intervals_.query("feature == 'c'").dropna(subset="lower")
        row = {
            "zero_covered": ((idle.lower < 0) & (idle.upper > 0)).mean(),
            "warnings": set(model.notes_.query("level == 'warning'").code),
        }
        for name, value in fresh.items():
            row[name] = score[name]
            row[f"fresh_{name}"] = value
            row[f"{name}_covered"] = score[f"{name}_lower"] < value < score[f"{name}_upper"]
        found.append(row)
    return pd.DataFrame(found)


def _auc(y, predicted):
    return stats.mannwhitneyu(predicted[y == 1], predicted[y == 0]).statistic / (
        y.sum() * (1 - y).sum()
    )
