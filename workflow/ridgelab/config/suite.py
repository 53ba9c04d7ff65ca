"""The names that the section `suite` may hold. Planning reads these, and imports no numerics."""

from ridgelab.config.schema import BASELINES

STANDARD = [
    *["geometric_1e2", "geometric_1e4", "uniform_1e4", "uniform_1e2", "clusters_1e2"],
    *["clusters_1e4", "laplacian_1e4", "laplacian_1e2", "geometric_1e3", "clusters_1e6"],
    *["shaw", "phillips", "foxgood", "gravity", "hilbert"],
    *["logistic_plain", "logistic_correlated", "logistic_unscaled", "logistic_separable"],
    *["logistic_wide", "rosenbrock_2", "rosenbrock_20", "wood", "beale", "cauchy", "factorisation"],
]
"""Every other one tunes, so that each kind of problem is in both halves."""

SCIPY = ["scipy_lbfgsb", "scipy_cg"]
UNTUNED = [*BASELINES, *SCIPY]

USUAL_METHODS = [
    "gradient armijo",
    "momentum armijo",
    "nesterov armijo",
    "conjugate interpolating",
    "lbfgs armijo",
    "lbfgs interpolating",
]
