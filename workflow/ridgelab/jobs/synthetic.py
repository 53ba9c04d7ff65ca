"""Generate the synthetic data and its split."""

from pathlib import Path
from typing import Any

from ridgelab.numerics.synthetic import Recipe, generate
from ridgelab.storage.dataset import Column, Design, rows_writer, write_design, write_layout


def run(
    recipe: dict[str, Any], test_fraction: float, folds: int, rows: Path, layout: Path, design: Path
) -> None:
    data, truth = generate(Recipe(**recipe), test_fraction, folds)
    with rows_writer(rows) as append:
        append([*data.values.T, data.weights])
    write_layout(layout, data.parts, {})
    columns = [Column(f"x{number}") for number in range(1, len(truth.weights) + 1)]
    write_design(design, Design("y", columns, truth))
