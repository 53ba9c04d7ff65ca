"""Over awkward tables, the reported error, the intervals and the means hold on fresh rows."""

import pandas as pd
import pytest

from awkward import COLUMNS, ROWS, TARGETS, Awkward, claims

COVERAGES = ["coverage", "lowest_fifth", "highest_fifth", "of_gaps", "of_the_wild"]
NARROW = [each for each in COLUMNS if each != "wide"]


def assert_holds(found, slack):
    """Check the means over some tables. Fewer of them are noisier, and get some `slack`."""
    mean = found.mean(numeric_only=True).drop("seed")
    print(mean.round(3).to_dict())
    assert found.is_sound.all()
    assert 0.9 - slack < mean.ratio < 1.25 + slack
    assert (mean[COVERAGES].dropna() > 0.9 - slack / 2).all()
    assert abs(mean.segment_bias) < 0.1 + slack


@pytest.mark.slow
@pytest.mark.parametrize("rows", ROWS)
def test_a_few_tables_of_each_kind_of_rows(rows):
    start = ROWS.index(rows)
    kinds = [
        Awkward(rows, NARROW[(start + place) % 3], target) for place, target in enumerate(TARGETS)
    ]
    kinds.append(Awkward(rows, "wide", "pure noise"))
    assert_holds(pd.DataFrame(claims(kind, seed=100) for kind in kinds), slack=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rows", ROWS)
def test_many_tables_of_each_kind_of_rows_and_target(rows, target):
    # A trend's shape moves one table's ratio by a fifth, so these need more tables for their mean.
    seeds = range(10, 22 if rows == "trending" else 15)
    tables = [(Awkward(rows, columns, target), seed) for columns in NARROW for seed in seeds]
    tables.append((Awkward(rows, "wide", target), 10))
    assert_holds(pd.DataFrame(claims(*each) for each in tables), slack=0)


@pytest.mark.slow
@pytest.mark.parametrize("rows", ROWS)
def test_tables_that_call_for_a_remainder(rows):
    tables = [(Awkward(rows, "together", each), seed) for each in TARGETS[:3] for seed in range(2)]
    found = pd.DataFrame(claims(*each) for each in tables)
    assert found.has_remainder.mean() >= 0.5
    assert_holds(found, slack=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize(
    ("target", "options"), [("wild", {"family": "huber"}), ("normal", {"increasing": "x0"})]
)
def test_tables_with_wild_rows_or_an_order(rows, target, options):
    kinds = [Awkward(rows, columns, target) for columns in ("numbers", "gaps")]
    found = pd.DataFrame(claims(kind, seed, **options) for kind in kinds for seed in range(3))
    assert_holds(found, slack=0.05)
