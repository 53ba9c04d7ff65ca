"""Slide the ladder of one β past 1/L, by lowering the initial step through one rung."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.dynamics import detuning
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.runs import read_problem, write_counts


def run(
    problem: Path,
    limits: dict[str, Any],
    work: int | None,
    alphas: list[float],
    phases: int,
    beta: float,
    output: Path,
) -> None:
    quadratic = read_problem(problem)
    stop = Limits(**limits).within(quadratic.affords(work))
    # Half a spacing off t·L = 1, where the stiffest component would vanish or not by rounding.
    wanted = beta ** ((np.arange(phases) - phases // 2 + 0.5) / phases)
    turns = np.log(wanted / (stop.initial_step * quadratic.lipschitz)) / np.log(beta) % 1
    starts = np.maximum(stop.initial_step * beta**turns, stop.min_step).tolist()
    runs = [
        run
        for start in starts
        for run in exact.descend(quadratic, alphas, beta, replace(stop, initial_step=start))
    ]
    write_counts(
        output,
        runs,
        alpha=alphas * phases,
        beta=[beta] * len(runs),
        initial_step=[start for start in starts for _ in alphas],
        detuning=[detuning(start, beta, quadratic.lipschitz) for start in starts for _ in alphas],
    )
