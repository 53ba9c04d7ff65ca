"""Warnings that are read off a run's finished tables: on its scores, its λ and its descents."""

from ridgelab.regression.families.registry import family_named
from ridgelab.wording import counted, cut_replicates, label, number, setting

RUNS = {
    "descent": "descent cells",
    "atlas": "atlas cells",
    "replicates": "replicate runs",
    "roundoff": "round-off cells",
    "solvers": "baseline methods",
}
"""What the rows of each table of runs are called. Its section of the config has the same name."""


def _for(target: str | None) -> str:
    return f" for {target!r}" if target else ""


def _percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def ridge_is_beaten(target: str | None, rival: str) -> str:
    """Another model is clearly better."""
    return f"Ridge does worse than {rival}{_for(target)}, beyond noise."


def nothing_predicts(target: str | None) -> str:
    """Ridge and the mean score alike."""
    return (
        "Nothing here measurably predicts the target: ridge does no better than predicting the "
        f"mean{_for(target)}."
    )


def no_gain_on_the_mean(target: str | None) -> str:
    """Ridge does not beat the mean, and nothing is known of the noise."""
    return f"On these rows, ridge does no better than predicting the mean{_for(target)}."


def slight_gain(target: str | None, gain: float) -> str:
    """Ridge surely beats the mean, by too little to matter."""
    return f"Ridge does only {_percent(gain)} better than predicting the mean{_for(target)}."


def doubtful_gain(target: str | None, gain: float) -> str:
    """Ridge beats the mean, but within the noise."""
    return (
        f"Ridge does {_percent(gain)} better than predicting the mean{_for(target)}, which may be "
        "chance."
    )


def lambda_at_edge(lam: float, criterion: str, is_largest: bool, unpenalised: int) -> str:
    """The criterion was still improving where the search ended."""
    feature = "penalised feature" if unpenalised else "feature"
    meaning = f"no {feature} helps to predict the target" if is_largest else "no penalty is best"
    return (
        f"The selected λ, {number(lam)}, is at the edge of the search range: by "
        f"{label(criterion)}, {meaning}."
    )


def other_criteria_at_edge(criteria: list[str]) -> str:
    """Criteria that did not choose λ have their optimum at an end of the path."""
    names = "; ".join(map(label, criteria))
    return f"Among the other criteria, these run to the edge of the search range: {names}."


def undersmoothed(by_discrepancy: float) -> str:
    """A criterion that judges predictions may leave the weights wild."""
    return (
        "The selected λ is over 1,000 times below the discrepancy principle's, which is "
        f"{number(by_discrepancy)}. If the problem is ill-posed, the weights may be mostly noise; "
        f"set {setting('ridge.select')} to discrepancy."
    )


def rank_deficient(family: str) -> str:
    """Without a penalty, many fits are equally good."""
    plain = family_named(family).words.unpenalised
    return f"The features are rank-deficient, so {plain} means the minimum-norm solution."


def inflated_features(count: int, total: int) -> str:
    """Some coefficients cannot be told apart."""
    if count == 1:
        return (
            f"1 of the {total:,} features is largely predictable from the others (a VIF over 10), "
            "so do not read its coefficient alone."
        )
    return (
        f"{count:,} of the {total:,} features are largely predictable from the others (a VIF over "
        "10), so read their coefficients together and not one by one."
    )


def no_minimum(lambdas: list[float]) -> str:
    """Some of the configured λ are too negative."""
    listed = ", ".join(f"{lam:g}" for lam in lambdas)
    return f"At λ = {listed} the objective has no minimum; its fit is a saddle point, or null."


def converged_far_away(count: int, total: int, distance: float) -> str:
    """A small gradient did not mean a small error."""
    return (
        f"{count:,} of {total:,} descent cells meet the tolerance far from the closed form: their "
        f"distance is up to {distance:.0%} of ‖w*‖. Lower descent.tolerance."
    )


def replicates_cut(drawn: int, asked: int) -> str:
    """The replicates would have taken too long."""
    return cut_replicates(drawn, asked)


def descent_is_hopeless(
    needed: float,
    cap: int,
    skipped: list[str],
    standardize: bool,
    enough_lambda: float | None,
    longer_step: bool,
) -> str:
    """No cell would finish. The last three fields are the remedies that apply."""
    rough = float(f"{needed:.2g}")
    forecast = (
        f"The spectrum forecasts about {number(rough)} epochs or more, and no cell of a coarse map "
        f"finishes in {cap:,}"
    )
    if skipped:
        forecast += f", so no run was made for the {' or the '.join(skipped)}"

    helps = []
    if standardize:
        helps.append("data.standardize: true")
    if enough_lambda is not None:
        helps.append(f"descent.lambda: {enough_lambda:g}, at which even steps of 1/L finish")
    helps.append("a larger descent.tolerance")
    if longer_step:
        helps.append('descent.initial_step: "10/L"')
    return (
        f"{forecast}. What would help: {'; '.join(helps)}. The ridge fit itself needs no descent."
    )


def left_untuned(failure: str) -> str:
    """A user's search raised an error."""
    return f"{failure} It is left out of the tuning."


def not_compiled(search: str, reason: str, ranked: bool) -> str:
    """A user's search runs in Python."""
    text = f"The plug-in {search}.py runs in Python, a few hundred times slower, since it {reason}."
    return text if ranked else f"{text} So its tuning ran out of budget, and it is not ranked."


def directions_replaced(direction: str, count: int) -> str:
    """A user's direction did not always lead downhill."""
    return (
        f"The plug-in {direction}.py gave {counted(count, 'direction')} that did not lead "
        "downhill. Each was replaced by −∇J, and the table descent counts them."
    )


def runs_capped(table: str, count: int, total: int, epochs: int, limits: list[str]) -> str:
    """Some runs used all their epochs. Raising one of the keys in `limits` would help."""
    capped = f"{count:,} of {total:,} {RUNS[table]} were capped at {epochs:,} epochs."
    if not limits:
        return capped
    return f"{capped} Raise {', or '.join(limits)} to let them finish."


def runs_diverged(table: str, count: int, total: int, search: str) -> str:
    """Some runs moved away from the minimum."""
    return f"{count:,} of {total:,} {RUNS[table]} diverged under the search {search}."


def wolfe_excludes_every_step(table: str, count: int, total: int) -> str:
    """Some pairs ask the impossible of Wolfe's search."""
    return (
        f"{count:,} of {total:,} {RUNS[table]} have c₂ ≤ 2c₁ − 1, where no step meets both of "
        "Wolfe's tests."
    )


def runs_stuck(table: str, count: int, total: int) -> str:
    """Some searches backtracked to nothing."""
    return (
        f"{count:,} of {total:,} {RUNS[table]} found no acceptable step above descent.min_step. In "
        "float64 the cause is round-off; otherwise, lower descent.min_step."
    )
