"""The article's seventeen conclusions, as statements about any run.

The paragraphs of each docstring are the `statement` and the `criterion` of the findings table.
"""

import numpy as np
import pandas as pd

from ridgelab.descent.studies.verdicts import (
    Evidence,
    Finding,
    NotApplicable,
    cell,
    over_cells,
    some,
    trend_in_beta,
    verdict,
)
from ridgelab.descent.tables import PAIR, held_out, with_costs
from ridgelab.wording import number, pair


def _timid(table: pd.DataFrame) -> pd.Series:
    return (table.alpha < 0.5) & (table.beta >= 0.6)


def _typical_cost(run: Evidence) -> float:
    median = run.costs.total_loops.median()
    if not np.isfinite(median):
        raise NotApplicable("typical cost, because most cells never reach the tolerance")
    if not median:
        raise NotApplicable("cost to compare, because the start already meets the tolerance")
    return float(median)


def _ranked_by_gradient(run: Evidence) -> pd.DataFrame:
    if (run.fixed.status == "max_epochs").mean() <= 0.5:
        raise NotApplicable("ranking per epoch, because most cells end before the fixed epochs")
    return run.fixed


def lambda_lies_between(run: Evidence) -> Finding:
    """Small λ overfits and large λ underfits; the best test λ lies between the optima of the
    signal and the null weights.

    Two cases: test MSE has an interior minimum, and its λ is between those optima."""
    signal, null = (run.choice(f"{kind}_error_norm")["lambda"] for kind in ("signal", "null"))
    test = run.choice("test_mse")
    between = min(signal, null) <= test["lambda"] <= max(signal, null)
    numbers = f"Signal {number(signal)}, test {number(test['lambda'])}, null {number(null)}."
    return verdict([not test.at_edge, between]), numbers


def descent_reaches_closed_form(run: Evidence) -> Finding:
    """The objective falls monotonically and w reaches the closed form.

    Two cases, in the demonstration: J never rises beyond rounding, and ‖w − w*‖ ends below 0.1% of
    its first value. It fails outright unless the rows' own gradient vanishes at the closed form,
    and the final coefficients bear that distance out."""
    history = run.tables["demonstration"]
    weights = run.tables["demonstration_weights"]
    rises = int((history.objective.diff() > 1e-12 * history.objective.abs()).sum())
    first, last = history.distance.iloc[[0, -1]]
    scale = run.tables["features"].scale.to_numpy()
    left = history.closed_form_gradient.iloc[0]
    # Unpenalised coefficients follow from the others, and are no part of the distance.
    apart = ((weights.descent - weights.closed_form) * scale).abs()
    rounding = 1e-9 * (weights.closed_form * scale).abs().max()
    numbers = (
        f"J rises at {rises} of {len(history)} sampled epochs, and ends at "
        f"{history.objective.iloc[-1]:.9g}. ‖w − w*‖ goes from {number(first)} to {number(last)}. "
        f"At the closed form, the gradient from the rows is {number(left, 2)} of its terms."
    )
    if not (left <= 1e-6 and apart.quantile(0.5, "lower") <= last + rounding):
        return "fails", f"{numbers} The closed form, or descent's end, is not the minimum."
    return verdict([rises == 0, last <= 1e-3 * first]), numbers


def strict_corner_is_best(run: Evidence) -> Finding:
    """α ≥ 0.5 with β ≥ 0.6 converges best per epoch.

    Two cases, after the fixed epochs: that corner has the smallest ‖∇J‖, and the smaller median."""
    fixed = _ranked_by_gradient(run)
    inside = (fixed.alpha >= 0.5) & (fixed.beta >= 0.6)
    corner = some(fixed[inside], "cell in that corner").grad_norm
    rest = some(fixed[~inside], "cell outside that corner").grad_norm
    numbers = (
        f"Median ‖∇J‖ is {number(corner.median())} in the corner and {number(rest.median())} "
        f"outside. The grid's best cell is {pair(*fixed.grad_norm.idxmin())}."
    )
    return verdict([corner.min() < rest.min(), corner.median() < rest.median()]), numbers


def timid_corner_is_worst(run: Evidence) -> Finding:
    """Small α with large β converges badly and costs most in total.

    Each cell with α < 0.5 and β ≥ 0.6 is above the grid's median, both in ‖∇J‖ after the fixed
    epochs and in total loops."""
    fixed = _ranked_by_gradient(run)
    some(fixed[_timid(fixed)], "cell with α < 0.5 and β ≥ 0.6")
    some(fixed[~_timid(fixed)], "cell outside that corner")
    slow = fixed.grad_norm > fixed.grad_norm.median()
    return over_cells((slow & (run.costs.total_loops > _typical_cost(run)))[_timid(fixed)])


def small_beta_stays_high(run: Evidence) -> Finding:
    """β ≤ 0.3 leaves ‖∇J‖ above 1 after the fixed epochs.

    Each cell with β ≤ 0.3 is a case. The threshold is in the data's units."""
    return over_cells(some(run.fixed[run.fixed.beta <= 0.3], "cell with β ≤ 0.3").grad_norm > 1)


def large_beta_is_best(run: Evidence) -> Finding:
    """For α from 0.5 to 0.8, β = 0.9 is best per epoch.

    In each of those rows, β = 0.9 has the smallest ‖∇J‖ after the fixed epochs."""
    fixed = _ranked_by_gradient(run)
    rows = fixed[fixed.alpha.between(0.5, 0.8)]
    some(rows[rows.beta != 0.9], "other β to compare with")
    best = rows.grad_norm.groupby(level="alpha").rank(method="max") == 1
    return over_cells(best[some(rows[rows.beta == 0.9], "such cell with β = 0.9").index])


def strict_alpha_fails(run: Evidence) -> Finding:
    """α = 0.9 makes the line search fail, through numerical instability.

    Some step underflows at α = 0.9 in float64. If so, there are two cases: that, and that none
    does in exact arithmetic, which shows that round-off is the cause."""
    roundoff = run.of_armijo("roundoff")
    row = some(roundoff[roundoff.alpha == 0.9], "round-off row at α = 0.9")
    failures = (row.status == "step_underflow").groupby(row.arithmetic).sum()
    rounded = failures["float64"]
    exact = failures["exact"]
    numbers = f"{rounded} of {len(row) // 2} cells underflow in float64, and {exact} in exact"
    return verdict([rounded > 0, rounded > 0 and not exact]), f"{numbers} arithmetic."


def equal_epochs_unequal_cost(run: Evidence) -> Finding:
    """(0.8, 0.6) and (0.8, 0.7) need about the same epochs, and differ by about 8 backtracks an
    epoch.

    Two cases: their epochs are within 10%, and the difference is from 6 to 10."""
    low = cell(run.costs, 0.8, 0.6)
    high = cell(run.costs, 0.8, 0.7)
    if not (0 < low.epochs < np.inf and 0 < high.epochs < np.inf):
        raise NotApplicable("epochs to the tolerance for both cells")
    extra = high.backtracks / high.epochs - low.backtracks / low.epochs
    numbers = f"{low.epochs:,.0f} and {high.epochs:,.0f} epochs; {extra:.1f} backtracks apart."
    return verdict([abs(high.epochs / low.epochs - 1) <= 0.1, 6 <= extra <= 10]), numbers


def cost_is_flat_elsewhere(run: Evidence) -> Finding:
    """Outside the corner of small α and large β, total cost varies little.

    Each cell outside it is within a factor of 2 of the grid's median in total loops."""
    loops = some(run.costs[~_timid(run.costs)], "cell outside that corner").total_loops
    typical = _typical_cost(run)
    result, tally = over_cells(loops.between(typical / 2, typical * 2))
    return result, f"{tally} They range from {number(loops.min())} to {number(loops.max())}."


def lucky_pair_is_cheapest(run: Evidence) -> Finding:
    """(0.4, 0.6) is a lucky pair, and the cheapest in total.

    Two cases: it has the fewest total loops, and it is among the cheapest 5% of cells."""
    own = cell(run.costs, 0.4, 0.6).total_loops
    loops = run.costs.total_loops
    if loops.nunique() == 1:
        raise NotApplicable("cell of another cost to compare with")
    cheaper = int((loops < own).sum())
    numbers = (
        f"It ranks {cheaper + 1} of {len(loops)}, with {number(own)} loops. "
        f"The grid's cheapest is {pair(*loops.idxmin())}, with {number(loops.min())}."
    )
    return verdict([cheaper == 0, cheaper < 0.05 * len(loops) and own < np.inf]), numbers


def lucky_steps_are_constant(run: Evidence) -> Finding:
    """Apart from the first stage and a few jumps, the steps of (0.4, 0.6) are almost constant,
    unlike those of (0.5, 0.9).

    Two cases, after the first tenth of the fixed epochs: they span under a tenth of what those of
    (0.5, 0.9) do, and so look flat on a shared axis; and they stay within a factor of 2."""
    runs = run.of_armijo("histories").query("view == 'pair'").dropna(subset="step")
    late = runs[runs.epoch >= runs.groupby(PAIR).epoch.transform("max") / 10]
    spans = late.groupby(PAIR).step.agg(["min", "max", "size"])
    lucky = cell(spans, 0.4, 0.6)
    other = cell(spans, 0.5, 0.9)
    if min(lucky["size"], other["size"]) < 10:
        raise NotApplicable("ten or more steps in both cells")
    lipschitz = run.tables["objective"].lipschitz.iloc[0]
    low, high = lucky[["min", "max"]] * lipschitz
    lower, higher = other[["min", "max"]] * lipschitz
    numbers = (
        f"They range from {number(low, 3)}/L to {number(high, 3)}/L, and those of (0.5, 0.9) from "
        f"{number(lower, 3)}/L to {number(higher, 3)}/L."
    )
    return verdict([high - low < (higher - lower) / 10, high <= 2 * low]), numbers


def choose_on_test_rows(run: Evidence) -> Finding:
    """λ can be chosen on the test set.

    Two cases: leave-one-out, which never sees the test rows, picks a λ within a factor of 2, and
    its test MSE is within 1%."""
    test = run.choice("test_mse")
    honest = run.choice("loo")
    near = 0.5 <= honest["lambda"] / test["lambda"] <= 2
    numbers = (
        f"The test rows pick {number(test['lambda'])}, with an optimistic MSE of "
        f"{number(test.test_mse)}. Leave-one-out picks {number(honest['lambda'])}, with "
        f"{number(honest.test_mse)}."
    )
    return verdict([near, honest.test_mse <= 1.01 * test.test_mse]), numbers


def half_is_a_watershed(run: Evidence) -> Finding:
    """α = 0.5 is a watershed: below it β matters little, and above it a larger β is faster. At a
    fixed β, α near 0.5 is best.

    Three cases, in epochs to the tolerance: in the median row below 0.5 they span at most a factor
    of 2; in the median row above it their rank correlation with β is at most −0.5; and most β are
    fastest at an α from 0.4 to 0.6."""
    _typical_cost(run)
    below = some(run.costs[run.costs.alpha < 0.5], "row with α < 0.5").epochs.unstack()
    above = some(run.costs[run.costs.alpha > 0.5], "row with α > 0.5")
    span = (below.max(axis=1) / below.min(axis=1)).fillna(1).median()
    trend = trend_in_beta(above, "epochs").median()
    best = run.costs.epochs.unstack().idxmin().between(0.4, 0.6)
    numbers = (
        f"The span below is {number(span, 3)}, and the correlation above is {trend:.2f}. "
        f"{best.sum()} of {len(best)} β are fastest near α = 0.5."
    )
    return verdict([span <= 2, trend <= -0.5, best.mean() > 0.5]), numbers


def middle_beta_gets_low(run: Evidence) -> Finding:
    """β from 0.3 to 0.5 mostly gets ‖∇J‖ below 1 in the fixed epochs.

    Two cases: more than half of those cells do, and more than a quarter do."""
    low = some(run.fixed[run.fixed.beta.between(0.3, 0.5)], "β from 0.3 to 0.5").grad_norm < 1
    return verdict([low.mean() > 0.5, low.mean() > 0.25]), f"{low.sum()} of {len(low)} cells do."


def large_beta_oscillates(run: Evidence) -> Finding:
    """At large α, a larger β makes the gradient norm oscillate more.

    In each row with α ≥ 0.7, the mean change of log ‖∇J‖ per epoch has a rank correlation with β
    of at least 0.5."""
    trend = trend_in_beta(some(run.dynamics[run.dynamics.alpha >= 0.7], "α ≥ 0.7"), "oscillation")
    listed = ", ".join(f"{value:.2f} at α = {alpha:g}" for alpha, value in trend.head(6).items())
    return verdict(trend >= 0.5), f"The correlation is {listed}."


def regularisation_is_needed(run: Evidence) -> Finding:
    """At a high condition number, regularisation is almost necessary.

    It applies if cond(XᵀX) is at least 900. Least squares is at least 10% worse than ridge at the
    selected λ in leave-one-out MSE and, as a second case where the true weights are known, in
    ‖w − w_true‖."""
    study = run.tables["diagnosis"].iloc[0]
    path = run.tables["lambda_path"]
    if study.cond_gram < 900:
        raise NotApplicable(f"high condition number: it is {number(study.cond_gram)}")
    ratios = {}
    selected = max(study.selected_lambda, path["lambda"].iloc[0])
    for column, name in (("loo_mse", "leave-one-out MSE"), ("error_norm", "error in the weights")):
        if len(known := path.dropna(subset=column)):
            ridge = np.interp(np.log(selected), np.log(known["lambda"]), known[column])
            ratios[name] = known[column].iloc[0] / ridge if ridge else 1.0
    if not ratios:
        raise NotApplicable("score out of sample")
    times = ", and ".join(f"{number(ratio, 3)} times the {name}" for name, ratio in ratios.items())
    numbers = f"cond(XᵀX) is {number(study.cond_gram)}. Beside ridge, least squares has {times}."
    return verdict(ratio >= 1.1 for ratio in ratios.values()), numbers


def grid_search_is_enough(run: Evidence) -> Finding:
    """Tune (α, β) by grid search or Bayesian optimisation.

    Two cases, in median calls on held-out replicates: the grid's winner on this data beats the
    grid's median cell, and it is within a factor of 2 of Armijo with the initial step tuned too.
    Any optimiser over (α, β) alone keeps the grid's initial step."""
    runs = with_costs(run.of_armijo("replicates"))
    tuned = some(run.tables["tuned"].query("search == 'armijo'"), "tuning").iloc[0]
    held = some(runs[held_out(runs.seed, tuned.holdout_seeds)], "held-out replicate")
    _typical_cost(run)
    medians = held.groupby(PAIR).calls.median()
    winner = run.costs.calls.idxmin()
    own = medians[winner]
    best = tuned.holdout_median_calls
    numbers = (
        f"The grid's winner, {pair(*winner)}, takes {number(own)} calls, the median cell "
        f"{number(medians.median())}, and tuned Armijo {number(best)}."
    )
    return verdict([own < medians.median(), own <= 2 * best]), numbers


STATEMENTS = (
    lambda_lies_between,
    descent_reaches_closed_form,
    strict_corner_is_best,
    timid_corner_is_worst,
    small_beta_stays_high,
    large_beta_is_best,
    strict_alpha_fails,
    equal_epochs_unequal_cost,
    cost_is_flat_elsewhere,
    lucky_pair_is_cheapest,
    lucky_steps_are_constant,
    choose_on_test_rows,
    half_is_a_watershed,
    middle_beta_gets_low,
    large_beta_oscillates,
    regularisation_is_needed,
    grid_search_is_enough,
)
QUADRATIC = (
    lambda_lies_between,
    descent_reaches_closed_form,
    choose_on_test_rows,
    half_is_a_watershed,
    regularisation_is_needed,
)
"""The statements that are about squared error alone."""
