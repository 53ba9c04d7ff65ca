import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab

X, Y = oracles.random_problem("tall", 0)


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
def test_descent_reaches_the_chosen_fit_in_original_units(arithmetic):
    fit = ridgelab.choose_lambda(X + 50, Y)
    constant, slopes = oracles.ridge((X + 50) / X.std(axis=0), Y, fit.lam)
    np.testing.assert_allclose(
        [fit.intercept, *fit.coefficients], [constant, *slopes / X.std(axis=0)]
    )
    run = ridgelab.descend(
        X + 50, Y, lam=fit.lam, alpha=0.5, beta=0.8, tolerance=1e-4, arithmetic=arithmetic
    )
    assert run.status == "converged" and len(run.history) == run.epochs + 1
    np.testing.assert_allclose(
        [run.intercept, *run.coefficients], [fit.intercept, *fit.coefficients], rtol=1e-4
    )


def test_a_frame_lends_its_column_names():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 0] + 1e-3 * X[:, 1], "c": X[:, 2]})
    assert ridgelab.diagnose(frame).summary == "a and b are nearly dependent."


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ridgelab.diagnose([[1, 2], [3, np.nan]]), r"x\[1, 1\] is nan"),
        (lambda: ridgelab.diagnose([["a"], ["b"]]), "real numbers"),
        (lambda: ridgelab.choose_lambda(X, Y[:-1]), "30 rows"),
        (lambda: ridgelab.choose_lambda(X, Y, criterion="best"), "loo"),
        (lambda: ridgelab.choose_lambda(np.ones((30, 2)), Y), "constant"),
        (lambda: ridgelab.descend(X, Y, lam=1, alpha=1, beta=0.5), "between 0 and 1"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ridgelab.InputError, match=message):
        call()
