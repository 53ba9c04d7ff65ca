"""One of three or more classes."""

import numpy as np
from scipy import special

from ridgelab.numerics.rows import Array
from ridgelab.regression.families.family import Family, FamilyWording, OtherTools, Totals


class Multinomial(Family):
    """Each class has its own η, and the probabilities are their softmax.

    Its arrays have a row for each class, and y is 1 in that of a row's own. The deviance is given
    in that row too, so that summing over the classes gives the row's.
    """

    name = "multinomial"
    support = (0.0, 1.0)
    is_joint = True
    has_classes = True
    fixes_dispersion = True
    words = FamilyWording(
        title="Multinomial ridge",
        scale="the log-odds against the average class",
        introduction="The model is multinomial, for the probability of each of the {count} classes "
        "of {target}.",
        suggestion="holds codes whose order seems to mean little, and was fitted as a plain "
        "number. If they name classes, try",
        factor="the odds against the average class",
    )
    other_tools = OtherTools()

    def link(self, mean: Array) -> Array:
        logs = np.log(np.maximum(mean, 1e-12))
        return logs - logs.mean(axis=0)

    def mean(self, eta: Array) -> Array:
        return special.softmax(eta, axis=0)

    def variance(self, eta: Array) -> Array:
        mean = self.mean(eta)
        return mean * (1 - mean)

    def deviance(self, eta: Array, y: Array) -> Array:
        return -2 * y * special.log_softmax(eta, axis=0)

    def gradient(self, eta: Array, y: Array) -> Array:
        return self.mean(eta) - y

    def curvature(self, eta: Array, y: Array) -> Array:
        """Return each class's alone, which is exact for two classes and for equal probabilities."""
        return self.variance(eta) * len(eta) / (len(eta) - 1)

    def hessian(self, eta: Array, y: Array) -> tuple[Array, Array | None]:
        mean = self.mean(eta)
        return mean, mean

    def remainder(self, eta: Array, y: Array, change: Array) -> Array:
        log_means = special.log_softmax(eta, axis=0)
        centred = change - (np.exp(log_means) * change).sum(axis=0)
        return y * special.logsumexp(log_means + centred, axis=0)

    def penalties_elsewhere(self, lam: Array, totals: Totals) -> dict[str, Array]:
        with np.errstate(divide="ignore"):
            return {"sklearn_c": 1 / lam, "glmnet_lambda": lam / totals.weight}
