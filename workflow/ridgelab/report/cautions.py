"""Warnings about a run, each with what to do about it."""

from collections.abc import Iterator

import pandas as pd

from ridgelab.descent.costs import FAR
from ridgelab.report.answers import Tables
from ridgelab.report.verdict import excess, rival
from ridgelab.ridge.targets import of_first
from ridgelab.wording import cut_replicates, label, number

OTHERS = "Among the other criteria, these"
RUNS = {
    "descent": "descent cells",
    "atlas": "atlas cells",
    "replicates": "replicate runs",
    "roundoff": "round-off cells",
    "solvers": "baseline methods",
}


def cautions(every: Tables) -> list[str]:
    tables = of_first(every)
    checks = {
        "data_notes": lambda notes: notes.text[notes.level == "warning"],
        "model_notes": lambda notes: notes.text[notes.level == "warning"],
        "scores": lambda _: list(_beaten(every["scores"]))[:3],
        "lambda_choices": lambda choices: [*_edges(choices), *_undersmoothed(choices)],
        "diagnosis": _rank,
        "ridge_fits": _saddles,
        "descent": _far,
        "workload": _workload,
        "outlook": lambda _: _hopeless(tables),
        "tuned": lambda tuned: tuned.failure.dropna() + " It is left out of the tuning.",
    }
    beyond = set(tables["outlook"].query("hopeless").part) if "outlook" in tables else set()
    curved = "objective" in tables and tables["objective"].family.iloc[0] != "gaussian"
    stops = (
        text
        for name, what in RUNS.items()
        if name in tables
        for text in _unfinished(tables[name], what, name, "replicates" in beyond, curved)
    )
    return [
        text for name, check in checks.items() if name in tables for text in check(tables[name])
    ] + list(stops)


def _beaten(scores: pd.DataFrame) -> Iterator[str]:
    first = scores[scores.scored_on.isin(scores.scored_on[:1]) & (scores.model != "ridge")]
    for _, other in first.iterrows():
        (lower, upper), of = excess(other), f" for {other.target!r}" if "target" in other else ""
        if upper < 0:
            yield f"Ridge does worse than {rival(other)}{of}, beyond noise."
        elif other.model == "mean" and lower <= 0:
            yield f"Ridge does no better than predicting the mean{of}, beyond noise."


def _workload(workload: pd.DataFrame) -> Iterator[str]:
    if (part := workload.set_index("part").loc["replicates"]).run < part.asked:
        yield cut_replicates(int(part.run), int(part.asked))


def _rank(diagnosis: pd.DataFrame) -> Iterator[str]:
    if diagnosis["rank"].iloc[0] < diagnosis.p.iloc[0]:
        yield "The features are rank-deficient, so least squares means the minimum-norm solution."


def _edges(choices: pd.DataFrame) -> Iterator[str]:
    edge = choices[choices.at_edge]
    for _, choice in edge[edge.selected].iterrows():
        meaning = (
            "no feature helps to predict the target" if choice.df < 0.5 else "no penalty is best"
        )
        yield (
            f"The selected λ, {number(choice['lambda'])}, is at the edge of the search range: "
            f"by {label(choice.criterion)}, {meaning}."
        )
    if others := "; ".join(map(label, edge.criterion[~edge.selected])):
        yield f"{OTHERS} run to the edge of the search range: {others}."


def _undersmoothed(choices: pd.DataFrame) -> Iterator[str]:
    lambdas, selected = choices.set_index("criterion")["lambda"], choices[choices.selected].iloc[0]
    if (
        selected.criterion in ("loo", "gcv")
        and lambdas.get("discrepancy", 0) > 1000 * selected["lambda"]
    ):
        yield (
            f"The selected λ is over 1,000 times below the discrepancy principle's, which is "
            f"{number(lambdas['discrepancy'])}. If the problem is ill-posed, the weights may be "
            "mostly noise; set ridge.select to discrepancy."
        )


def _saddles(fits: pd.DataFrame) -> Iterator[str]:
    lambdas = fits["lambda"][~fits.is_minimum]
    if "deviance" in fits:  # separation has a warning of its own
        lambdas = lambdas[lambdas != 0]
    if listed := ", ".join(f"{lam:g}" for lam in lambdas[:8]):
        yield f"At λ = {listed} the objective has no minimum; its fit is a saddle point, or null."


def _far(descent: pd.DataFrame) -> Iterator[str]:
    runs = descent[descent["mode"] == "fixed_tolerance"]
    far = runs[(runs.status == "converged") & (runs.relative_distance > FAR)]
    if len(far):
        yield (
            f"{len(far):,} of {len(runs):,} descent cells meet the tolerance far from the closed "
            f"form: their distance is up to {far.relative_distance.max():.0%} of ‖w*‖. "
            "Lower descent.tolerance."
        )


def _hopeless(tables: Tables) -> Iterator[str]:
    if (parts := tables["outlook"].query("hopeless")).empty:
        return
    skipped = [name for name in parts.part if name in tables and tables[name].empty]
    worst, helps = parts.loc[parts.cap.idxmax()], []
    needed = float(f"{worst.needed_epochs:.2g}")
    text = (
        f"The spectrum forecasts about {number(needed)} epochs or more, and no "
        f"cell of a coarse map finishes in {worst.cap:,}"
    )
    if skipped:
        text += f", so no run was made for the {' or the '.join(skipped)}"
    if "diagnosis" in tables and not tables["diagnosis"].standardized.iloc[0]:
        study = tables["diagnosis"].iloc[0]
        helps += ["data.standardize: true"] * bool(study.cond_gram_scaled < study.cond_gram / 100)
    if pd.notna(lam := parts.enough_lambda.max()):
        helps.append(f"descent.lambda: {lam:g}, at which even steps of 1/L finish")
    helps.append("a larger descent.tolerance")
    if (
        "objective" in tables
        and (ends := tables["objective"].iloc[0]).initial_step < 1 / ends.lipschitz
    ):
        helps.append('descent.initial_step: "10/L"')
    yield f"{text}. What would help: {'; '.join(helps)}. The ridge fit itself needs no descent."


def _unfinished(
    runs: pd.DataFrame, what: str, section: str, hopeless: bool, curved: bool
) -> Iterator[str]:
    runs = runs[runs["mode"] == "fixed_tolerance"] if "mode" in runs else runs
    of = f"of {len(runs):,} {what}"
    if len(capped := runs[runs.status == "max_epochs"]):
        text = f"{len(capped):,} {of} were capped at {capped.epochs.max():,} epochs."
        keys = "descent.max_work, or " * curved + f"{section}.max_epochs"
        yield text if hopeless else f"{text} Raise {keys} to let them finish."
    if "search" not in runs or section == "roundoff" or runs.empty:
        return
    if diverged := int((runs.status == "diverged").sum()):
        yield f"{diverged:,} {of} diverged under the search {runs.search.iloc[0]}."
    stuck = runs.status.isin(["step_underflow", "stalled"])
    # There Wolfe's two conditions exclude each other on any parabola.
    barred = stuck & (runs.search == "wolfe") & (runs.beta <= 2 * runs.alpha - 1 + 1e-9)
    if barred.any():
        yield f"{barred.sum():,} {of} have c₂ ≤ 2c₁ − 1, where no step meets both of Wolfe's tests."
    if count := int((stuck & ~barred).sum()):
        yield (
            f"{count:,} {of} found no acceptable step above descent.min_step. In float64 the cause "
            "is round-off; otherwise, lower descent.min_step."
        )
