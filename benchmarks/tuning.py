"""Tuning beside Optuna's TPE around the NumPy loop, and what it adds to the study."""

import tempfile
import time
from dataclasses import replace

import numpy as np
import optuna
from threadpoolctl import threadpool_limits

from reference import LAM, PROBLEM, spectrum_of
from ridgelab.config.schema import Synthetic, Tuning
from ridgelab.descent.plugins import ARMIJO
from ridgelab.descent.quadratic import quadratic
from ridgelab.descent.run import RunSettings
from ridgelab.descent.studies.tuned import tuned
from ridgelab.design.synthetic import SyntheticData
from timing import STUDY, command, row

UNSEEN = range(1000, 1100)
CAP = 300_000
"""Calls after which a run in NumPy is given up."""


def drawn(seed):
    """Draw the training rows of one replicate."""
    return replace(SyntheticData(**Synthetic().model_dump()), seed=seed).draw(0.3, 10)[0].training()


def in_numpy(rows, alpha, beta, reach, cap=CAP):
    """Return the textbook loop's calls, its loops, and its last gradient norm."""
    x = rows.values[:, :-1].copy()
    y = rows.values[:, -1].copy()
    first = reach / (2 * (np.linalg.eigvalsh(x.T @ x)[-1] + LAM))
    w = np.zeros(x.shape[1])
    here = y @ y
    calls = 2
    loops = 0
    while True:
        slope = 2 * (x.T @ (x @ w - y) + LAM * w)
        norm = np.linalg.norm(slope)
        if norm <= 1e-3:
            return calls, loops, norm
        step = first
        while True:
            trial = w - step * slope
            misfit = x @ trial - y
            there = misfit @ misfit + LAM * (trial @ trial)
            calls += 1
            loops += 1
            if calls > cap or step < 1e-16:
                return np.inf, np.inf, norm
            if here - there >= alpha * step * norm**2:
                break
            step *= beta
        w = trial
        here = there
        calls += 1


def ours():
    """Return the time, with that of drawing and decomposing the replicates, and the setting."""
    start = time.process_time()
    replicates = {seed: quadratic(spectrum_of(drawn(seed)), LAM) for seed in range(50)}
    settings = RunSettings(initial_step=1.0, min_step=1e-16, max_epochs=1_000_000, tolerance=1e-3)
    found = tuned(PROBLEM, [replicates], ARMIJO, settings, work=25_000_000, trials=Tuning().trials)
    setting = [found["alpha"], found["beta"], found["initial_step_l"]]
    return time.process_time() - start, setting


def theirs(seconds, seed):
    """Return the setting that TPE finds in so many seconds.

    TPE gets the same ranges, and its runs are cut off at twice its best so far.
    """

    def objective(trial):
        alpha = trial.suggest_float("alpha", 1e-4, 0.95)
        beta = trial.suggest_float("beta", 1e-5, 0.97, log=True)
        reach = trial.suggest_float("reach", 1, 33_000, log=True)
        cap = min(2 * min(costs), 20_000)
        calls, _, norm = in_numpy(rows, alpha, beta, reach, cap)
        costs.append(calls)
        return np.log(calls) if calls < np.inf else np.log(cap) + np.log10(norm / 1e-3)

    rows = drawn(0)
    costs = [np.inf]
    start = time.process_time()
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    while time.process_time() - start < seconds:
        study.optimize(objective, n_trials=1)
    return list(study.best_params.values())


def beside_optuna():
    """Try our setting and TPE's on seeds that neither has seen."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    ours()  # compile
    (seconds, setting) = ours()
    unseen = [drawn(seed) for seed in UNSEEN]
    calls, loops, _ = np.transpose([in_numpy(rows, *setting) for rows in unseen])
    median = np.median(loops)
    yield (
        f"Tuned Armijo in float64, over {len(unseen)} unseen seeds",
        f"{median:,.0f} loops in the median, {loops.max():,.0f} at worst",
        "the grid's best: 122,352",
        f"{122_352 / median:.0f}× fewer",
    )
    rivals = [theirs(10 * seconds, seed) for seed in range(5)]
    scores = [np.median([in_numpy(rows, *rival)[0] for rows in unseen[:25]]) for rival in rivals]
    own = np.median(calls[:25])
    typical = np.median(scores)
    yield (
        f"Median calls on 25 of those, after {seconds:.2g} s of tuning",
        f"{own:,.0f}",
        f"five TPE runs, each 10× as long: {', '.join(f'{s:,.0f}' for s in sorted(scores))}",
        f"{typical / own:.3g}× fewer than their median",
    )


def added_time():
    """Time the whole study with and without tuning."""

    def whole(*words):
        with tempfile.TemporaryDirectory() as folder:
            return command([*STUDY, "--cores", 8, *words], folder).seconds

    plain = whole("--config", "tuning={trials: 0}")
    tuning = whole()
    yield row(
        "The whole study",
        ours=tuning,
        beside="without tuning",
        other=plain,
        faster=False,
    )


def measure():
    """Yield this part's rows of the table."""
    with threadpool_limits(1):
        yield from beside_optuna()
    yield from added_time()
