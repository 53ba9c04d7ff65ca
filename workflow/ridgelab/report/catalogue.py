"""The figures, and what each reads. Planning imports this, so it imports no plotting."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ridgelab.config.schema import Resolved
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.plan import Output, always, per_config
from ridgelab.workflow.planning import derived, descents


class Entry(NamedTuple):
    """A figure. `function`, in report/figures, takes each of `tables` by name."""

    function: str
    tables: str
    when: Callable[[Any], Any] = always
    """Whether a config calls for the figure."""

    target: str = "all"


def _of_a_sweep(function: str, tables: str) -> Entry:
    return Entry(function, tables, when=derived.points, target="sweep")


def _of_the_suite(function: str, table: str) -> Entry:
    return Entry(function, f"{table} suite suite_ranking", target="suite")


PATH = "lambda_path lambda_choices"
FIGURES = {
    "01_demonstration": Entry(
        "report.figures.histories:one_run", "demonstration demonstration_weights objective"
    ),
    "02_weight_error": Entry("report.figures.penalty:weight_error", PATH, derived.has_truth),
    "03_signal_and_null": Entry(
        "report.figures.penalty:signal_and_null", PATH, derived.is_synthetic
    ),
    "04_spectrum": Entry(
        "report.figures.conditioning:eigenvalues", "spectrum filter_factors diagnosis"
    ),
    "05_train_and_test": Entry("report.figures.penalty:train_and_test", PATH),
    "06_bias_and_variance": Entry(
        "report.figures.penalty:bias_and_variance", PATH, derived.has_truth
    ),
    "07_gradient_map": Entry("report.figures.grids:gradient_map", "descent objective"),
    "08_objective_samples": Entry("report.figures.histories:samples", "histories objective"),
    "09_gradient_panels": Entry("report.figures.histories:gradient_panels", "histories"),
    "10_gradient_by_beta": Entry("report.figures.grids:gradient_by_beta", "descent objective"),
    "11_two_pairs": Entry("report.figures.histories:two_pairs", "histories objective"),
    "12_gap_panels": Entry("report.figures.histories:gap_panels", "histories"),
    "13_epochs_map": Entry("report.figures.grids:epochs_map", "descent spread"),
    "14_loops_map": Entry("report.figures.grids:loops_map", "descent spread"),
    "15_roundoff": Entry(
        "report.figures.histories:arithmetics", "roundoff objective", descents.roundoff_cells
    ),
    "16_picard": Entry("report.figures.conditioning:picard", "spectrum diagnosis"),
    "17_collinearity": Entry(
        "report.figures.conditioning:collinearity", "features variance_proportions"
    ),
    "18_ridge_trace": Entry("report.figures.penalty:trace", "ridge_trace lambda_choices diagnosis"),
    "19_criteria": Entry("report.figures.penalty:criteria", PATH),
    "20_atlas": Entry("report.figures.grids:atlas_map", "atlas objective", descents.atlas_tiles),
    "21_mean_step": Entry("report.figures.robustness:mean_step", "dynamics"),
    "22_resonance": Entry("report.figures.robustness:resonance", "resonance", descents.slid_betas),
    "23_replicate_maps": Entry(
        "report.figures.robustness:maps", "cell_summary", descents.seed_batches
    ),
    "24_replicate_fits": Entry(
        "report.figures.robustness:fits",
        "replicate_lambdas replicate_coefficients features",
        descents.seed_batches,
    ),
    "25_solvers": Entry("report.figures.methods:baselines", "solvers"),
    "26_solver_histories": Entry("report.figures.methods:histories", "solver_histories"),
    "27_tuned": Entry(
        "report.figures.methods:tuned_searches", "tuned objective spectrum", descents.searches
    ),
    "28_early_stopping": Entry(
        "report.figures.histories:stopping_early",
        f"early_stopping {PATH} features",
        derived.is_inverse_problem,
    ),
    "suite_ratios": _of_the_suite("report.figures.suite:ratios", "suite_pairs"),
    "suite_profiles": _of_the_suite("report.figures.suite:performance_profiles", "suite_profiles"),
    "suite_data_profiles": _of_the_suite("report.figures.suite:data_profiles", "suite_profiles"),
    "suite_traces": _of_the_suite("report.figures.suite:traces", "suite_traces"),
    "sweep_maps": _of_a_sweep("report.figures.sweep:maps", "sweep_descent"),
    "sweep_costs": _of_a_sweep("report.figures.sweep:costs", "sweep_descent"),
    "sweep_lambdas": _of_a_sweep("report.figures.sweep:lambdas", "sweep_lambdas"),
}
ARTICLE_FIGURES = list(FIGURES)[:15]
ARTICLE_TABLES = [
    "reproduction",
    "ridge_fits",
    "coefficients",
    *(name for figure in ARTICLE_FIGURES for name in FIGURES[figure].tables.split()),
]


@per_config
def _of_figure(config: Resolved, name: str) -> Resolved:
    """Return the config under which a rule draws a certain figure."""
    return config.model_copy(update={"figure": name, "whole": config})


def figure_files() -> dict[str, Output]:
    """Return each figure's files, by the paths at which they are published."""
    files = {}
    for name, entry in FIGURES.items():
        for suffix in ("png", "svg", "pdf"):
            files[f"figures/{name}.{suffix}"] = Output(
                step="suite_figure" if entry.target == "suite" else "figure",
                name=f"{name}.{suffix}",
                target=entry.target,
                when=partial(_has_pdf, entry) if suffix == "pdf" else entry.when,
                member={"name": name},
                under=partial(_under, name),
            )
    return files


def _has_pdf(entry: Entry, config: Resolved) -> bool:
    return bool((config.figures.pdf or entry.target == "suite") and entry.when(config))


def _under(name: str, config: Resolved) -> Resolved:
    return _of_figure(config, name)


def tables_drawn(config: Resolved) -> list[str]:
    """Name the tables that the figure of a config reads."""
    return FIGURES[config.figure].tables.split()


def drawing_code(config: Resolved) -> Code:
    """Return the function that draws the figure of a config."""
    return Code(FIGURES[config.figure].function)


def named(config: Resolved) -> list[derived.Member]:
    """Return the one job that draws the figure of a config."""
    return [{"name": config.figure}]


def in_report(config: Resolved) -> list[Resolved]:
    """Return a config for each figure of the study that the report shows."""
    return [
        _of_figure(config, name)
        for name, entry in FIGURES.items()
        if entry.target != "suite" and entry.when(config)
    ]


def in_suite(config: Resolved) -> list[Resolved]:
    """Return a config for each of the suite's figures."""
    return [_of_figure(config, name) for name, entry in FIGURES.items() if entry.target == "suite"]


def from_the_suite(config: Resolved) -> list[Resolved]:
    """Return a config for the one of those that the report shows, if a suite is listed."""
    return [_of_figure(config, "suite_profiles")] if derived.lists_a_suite(config) else []


def in_article(config: Resolved) -> list[Resolved]:
    """Return a config for each of the article's figures that applies to this study."""
    return [each for each in in_report(config) if each.figure in ARTICLE_FIGURES]


REPORT_READS = [
    "diagnosis",
    "data_notes",
    "lambda_choices",
    "ridge_fits",
    "model",
    "model_scores",
    "descent",
    "roundoff",
    "objective",
    "atlas",
    "replicates",
    "recommendation",
    "solvers",
    "findings",
    "workload",
    "scores",
    "model_notes",
    "tuned",
    "tuned_map",
    "outlook",
    "spread",
    "features",
    "search_grids",
    "components",
    "cell_histories",
]
MODEL_READS = [
    "diagnosis",
    "features",
    "columns",
    "data_notes",
    "lambda_choices",
    "lambda_path",
    "ridge_trace",
]
"""The tables that the model's page reads from the fit on all rows."""

EVIDENCE = {
    1: "03 05",
    2: "01 08",
    3: "07 10",
    4: "07 14",
    5: "07 09",
    6: "07 10",
    7: "15",
    8: "13 14",
    9: "14",
    10: "14 20 23",
    11: "11",
    12: "05 19",
    13: "13 20",
    14: "07",
    15: "09",
    16: "02 04 05",
    17: "23 27",
    18: "20",
    19: "27",
    20: "20",
    21: "22",
}
"""For each finding, how the names of the figures that test it begin."""
