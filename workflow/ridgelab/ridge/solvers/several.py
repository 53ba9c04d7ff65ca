"""What the solvers share that hold θ as a matrix, with a row for each linear predictor."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics import optimum
from ridgelab.numerics.covariance import Influence, root_of
from ridgelab.numerics.glm.design import to_coefficients
from ridgelab.numerics.glm.hessians import Inverse
from ridgelab.numerics.linear import criteria
from ridgelab.numerics.linear.path import Curves
from ridgelab.numerics.optimum import Choice
from ridgelab.numerics.rows import Array
from ridgelab.ridge.path import LIKELIHOOD, Path
from ridgelab.ridge.solvers.newton import MINIMISED
from ridgelab.ridge.solvers.solver import Estimate, Solver


@dataclass(frozen=True)
class ByPredictor(Solver):
    """Each predictor counts as a target, and all of them share one λ."""

    is_tuned: bool
    """Whether the terms have their own penalties already, which λ = 1 gives."""

    @abstractmethod
    def inverse(self, estimate: Estimate) -> Inverse:
        """Return the inverse Hessian at an estimate."""

    def estimates(
        self, lam: float, theta: Array, scores: dict[str, float], information: Array | None = None
    ) -> list[Estimate]:
        """Return each predictor's part of one fit."""
        every = theta @ to_coefficients(self.spectrum)
        joint = every if len(theta) > 1 else None
        return [
            Estimate(lam, own, scores, state=theta, joint=joint, information=information)
            for own in every
        ]

    def path_of(self, lambdas: Array, thetas: Array, scores: list[dict[str, float]]) -> Path:
        """Apply the criteria to the scores of rising λ."""
        nothing = np.full(len(lambdas), np.nan)
        curves = dict.fromkeys(("kfold_deviance", "kfold_se"), nothing)
        curves |= {name: np.array([each[name] for each in scores]) for name in scores[0]}
        if self.is_tuned:
            optimum_at_one: dict[str, Choice | None] = {LIKELIHOOD: Choice(1.0, np.nan)}
            return Path(Curves(lambdas, curves), optimum_at_one, starts=thetas, settled=True)

        optima = {name: optimum.minimum(lambdas, curves[own]) for name, own in MINIMISED.items()}
        errors = {"kfold_mse": curves["kfold_deviance"], "kfold_se": curves["kfold_se"]}
        optima["kfold_1se"] = criteria.one_standard_error(self.spectrum, Curves(lambdas, errors))
        stand_ins = {"test_mse": "test_deviance"}
        return Path(Curves(lambdas, curves), optima, stand_ins=stand_ins, starts=thetas)

    def influence(self, target: int, estimate: Estimate) -> Influence:
        inverse = self.inverse(estimate)
        back = to_coefficients(self.spectrum)
        column = inverse.column(target)
        scaled = (column * np.sqrt(inverse.penalty)[:, None]).reshape(-1, len(back))
        bias = scaled.T @ scaled
        response = column @ back
        if not self.spectrum.intercept:
            response = np.pad(response, [(0, 0), (0, 1), (0, 0)])
        return Influence(
            response=response if len(response) > 1 else response[0],
            classical_root=root_of(column[target] - bias) @ back,
            bias_root=root_of(bias) @ back if self.is_tuned else None,
        )

    def df_by_feature(self, target: int, estimate: Estimate) -> Array:
        spectrum = self.spectrum
        blocks = self.inverse(estimate).own_blocks
        share = (len(blocks) - 1) / len(blocks) if len(blocks) > 1 else 1
        to_fitted = to_coefficients(spectrum)[:, 1:] * spectrum.scale
        lost = estimate.lam * np.einsum("ij,ij->j", to_fitted, blocks[target] @ to_fitted)
        df = share * np.square(spectrum.v).sum(axis=1) - lost
        df[list(spectrum.unpenalized)] = share
        return df

    def df_of(self, inverse: Inverse) -> float:
        """Return the degrees of freedom of a fit, less the intercepts' share."""
        return float(inverse.df[:, : inverse.df.shape[1] - self.spectrum.intercept].sum())

    def scores_along(self, target: int, path: Path, lambdas: Array) -> dict[str, Array]:
        return {name: path.curves.between(name, lambdas) for name in ("df", "test_deviance")}

    def trace(self, target: int, path: Path) -> tuple[Array, Array]:
        thetas = np.asarray(path.starts)[:, target]
        return path.curves.lambdas, thetas @ to_coefficients(self.spectrum)[:, 1:]
