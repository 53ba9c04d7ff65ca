import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import oracles
import ridgelab

X, Y = oracles.random_problem("tall", 0)
FRAME = pd.DataFrame(X, columns=list("abcde"))


@pytest.mark.slow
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
        (
            lambda: ridgelab.choose_lambda(FRAME.sort_values("a"), pd.Series(Y, name="t")),
            "'t'.*order",
        ),
        (lambda: ridgelab.choose_lambda(np.ma.masked_greater(X, 9), Y), "is missing"),
        (
            lambda: ridgelab.choose_lambda(
                X, pd.Series(pd.to_timedelta([None, *Y[1:]], "s"), name="t")
            ),
            "'t'",
        ),
        (
            lambda: ridgelab.diagnose(FRAME.assign(c=pd.Categorical([1, 2] * 15))),
            "'c'.*categorical",
        ),
        (lambda: ridgelab.diagnose(FRAME.assign(c=pd.array([pd.NA, *range(29)]))), "'c'"),
        (lambda: ridgelab.diagnose(FRAME.assign(c="text")), "'c'.*real numbers"),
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


def test_other_containers_give_the_arrays_fit():
    expected = ridgelab.choose_lambda(X, Y).coefficients
    for x, y in ((sparse.csr_array(X), Y), (FRAME.astype("Float64"), pd.DataFrame({"t": Y}))):
        np.testing.assert_allclose(ridgelab.choose_lambda(x, y).coefficients, expected)


def test_descent_that_stops_far_from_the_solution_names_the_column():
    given = {"lam": 1e-12, "alpha": 0.5, "beta": 0.5, "standardize": False}
    mixed = FRAME[["a", "b"]] * [1e5, 1e-5]
    with pytest.raises(ridgelab.InputError, match="far from the closed form: 'b'"):
        ridgelab.descend(mixed, Y, **given)
    with pytest.warns(UserWarning, match="'b'"):
        assert ridgelab.descend(mixed, Y, tolerance=1, **given).status == "converged"
