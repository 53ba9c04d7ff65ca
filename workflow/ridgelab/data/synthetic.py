"""The steps that make synthetic data or a test problem, and split it."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from ridgelab.data.dataset import Dataset, Units
from ridgelab.data.design import Design
from ridgelab.data.features.columns_table import Account
from ridgelab.data.operators import with_operator
from ridgelab.numerics import split
from ridgelab.numerics.blocks import in_blocks
from ridgelab.numerics.inverse import InverseProblem
from ridgelab.numerics.rows import Array
from ridgelab.numerics.synthetic import Recipe


def read(recipe: Recipe | InverseProblem) -> Generator[Array, None, tuple[Design, int]]:
    """Yield the rows, and return their design and their number."""
    drawn = Dataset.holding(*recipe.draw(test_fraction=0, folds=1))
    yield from in_blocks(drawn.rows, drawn.width + 1)
    (stored,) = drawn.rows
    columns = [
        replace(column, mean=values.mean(), extent=(values.min(), values.max()))
        for column, values in zip(drawn.design.columns, stored, strict=False)
    ]
    return replace(drawn.design, columns=columns), len(drawn.parts)


def prepare(
    surveys: tuple[Design, int], partition: dict[str, Any], operator: str | None
) -> dict[str, Any]:
    """Deal the rows, and give the same outputs as the step that prepares a table."""
    design, rows = surveys
    accounts = [Account(name, "predictor", "number", 1, 0, "") for name in design.features]
    accounts.append(Account("y", "target", "number", 0, 0, ""))
    return {
        "parts": split.in_order(rows, **partition),
        "design": with_operator(design, operator),
        "units": Units(),
        "pieces": (),
        "truth": design.truth,
        "accounts": accounts,
    }
