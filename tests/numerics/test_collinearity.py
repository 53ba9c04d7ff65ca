import re

import numpy as np
import pytest

import ridgelab
from helpers import fitted
from ridgelab.design import synthetic
from ridgelab.numerics.collinearity import diagnose_columns


@pytest.fixture
def x():
    return np.random.default_rng(0).normal(size=(60, 7))


def test_vifs_equal_those_of_auxiliary_regressions(x):
    x[:, 2] += 3 * x[:, 0]
    found = ridgelab.diagnose(x * [1, 1e6, 1e-6, 1, 1, 1, 1] + 5)
    np.testing.assert_allclose(found.vif, np.linalg.inv(np.corrcoef(x.T)).diagonal(), rtol=1e-8)
    assert found.cond_scaled == pytest.approx(np.linalg.cond(np.corrcoef(x.T)))
    np.testing.assert_allclose(found.proportions.sum(axis=1), 1)
    assert ridgelab.diagnose(x[:, 1:]).summary.startswith("No columns are nearly dependent")


def test_a_high_vif_is_always_mentioned(x):
    x[:, 2] = x[:, 0] + 0.1 * x[:, 2]
    found = ridgelab.diagnose(x)
    assert found.condition_indices.max() < 30
    assert found.summary == f"x1 and x3 have a VIF over 10, up to {found.vif.max():.0f}."


def test_separate_dependencies_are_named_separately(x):
    x[:, 2] = x[:, 0] + x[:, 1] + 0.01 * x[:, 2]
    x[:, 5] = x[:, 4] + 0.012 * x[:, 5]
    summary = ridgelab.diagnose(x).summary
    assert summary == "x1, x2 and x3 are nearly dependent. x5 and x6 are nearly dependent."


def test_constant_and_duplicated_columns_are_named(x):
    x[:, 1], x[:, 6] = 0.1, 2 * x[:, 3]
    found = ridgelab.diagnose(x, names=list("abcdefg"))
    assert found.summary == "b is constant. d and g are exactly dependent."
    assert found.rank == 5 and np.isnan(found.vif[1]) and np.isinf(found.vif).sum() == 2


@pytest.mark.parametrize("name", ["shaw", "gravity", "foxgood", "hilbert"])
def test_a_smooth_kernel_is_one_dependency(name):
    # Neighbouring columns are closely linked, but each such stretch has full rank.
    matrix, _ = synthetic.KERNELS[name](64)
    spectrum, _ = fitted(matrix, np.ones(64))
    names = [f"x{place}" for place in range(64)]
    summary = diagnose_columns(spectrum.train, False, names).summary
    assert summary.count("exactly dependent") == 1
    assert re.search(r"5[67] more columns are exactly dependent", summary)


def test_a_column_with_a_small_part_in_an_exact_dependency_belongs_to_it(x):
    x[:, 1] = x[:, 0] + 1e-3 * x[:, 2]
    x[:, 3] = x[:, 2]
    x[:, 6] = x[:, 5]
    assert ridgelab.diagnose(x, names=list("abcdefg")).summary == (
        "a, b, c and d are exactly dependent. f and g are exactly dependent."
    )
