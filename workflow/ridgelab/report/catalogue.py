"""The figures, and what each reads. Planning imports this, so it imports no plotting."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ridgelab.engine.fingerprint import Code
from ridgelab.engine.plan import always
from ridgelab.planning import derived


class Entry(NamedTuple):
    """A figure. `function`, in a folder's `figures`, takes each of `tables` by name."""

    function: str
    tables: str
    when: Callable[[Any], Any] = always
    """Whether a config calls for the figure."""

    target: str = "all"

    @property
    def code(self) -> Code:
        """The function that draws it."""
        return Code(self.function.replace(".", ".figures.", 1))


def _of_a_sweep(function: str, tables: str) -> Entry:
    return Entry(function, tables, when=derived.points, target="sweep")


PATH = "lambda_path lambda_choices"
FIGURES = {
    "01_demonstration": Entry(
        "descent.demonstration:draw", "demonstration demonstration_weights objective"
    ),
    "02_weight_error": Entry("ridge.truth:weight_error", PATH, derived.has_truth),
    "03_signal_and_null": Entry("ridge.truth:signal_and_null", PATH, derived.is_synthetic),
    "04_spectrum": Entry("ridge.conditioning:eigenvalues", "spectrum filter_factors diagnosis"),
    "05_train_and_test": Entry("ridge.penalty:train_and_test", PATH),
    "06_bias_and_variance": Entry("ridge.truth:bias_and_variance", PATH, derived.has_truth),
    "07_gradient_map": Entry("descent.grids:gradient_map", "descent objective"),
    "08_objective_samples": Entry("descent.histories:samples", "histories objective"),
    "09_gradient_panels": Entry("descent.histories:gradient_panels", "histories"),
    "10_gradient_by_beta": Entry("descent.grids:gradient_by_beta", "descent objective"),
    "11_two_pairs": Entry("descent.histories:two_pairs", "histories objective"),
    "12_gap_panels": Entry("descent.histories:gap_panels", "histories"),
    "13_epochs_map": Entry("descent.grids:epochs_map", "descent spread"),
    "14_loops_map": Entry("descent.grids:loops_map", "descent spread"),
    "15_roundoff": Entry("descent.roundoff:draw", "roundoff objective", derived.roundoff_cells),
    "16_picard": Entry("ridge.conditioning:picard", "spectrum diagnosis"),
    "17_collinearity": Entry("ridge.conditioning:collinearity", "features variance_proportions"),
    "18_ridge_trace": Entry("ridge.penalty:trace", "ridge_trace lambda_choices diagnosis"),
    "19_criteria": Entry("ridge.penalty:criteria", PATH),
    "20_atlas": Entry("explanation.atlas:draw", "atlas objective", derived.atlas_tiles),
    "21_mean_step": Entry("explanation.dynamics:mean_step", "dynamics"),
    "22_resonance": Entry("explanation.dynamics:resonance", "resonance", derived.slid_betas),
    "23_replicate_maps": Entry("explanation.replicates:maps", "cell_summary", derived.seed_batches),
    "24_replicate_fits": Entry(
        "explanation.replicates:fits",
        "replicate_lambdas replicate_coefficients features",
        derived.seed_batches,
    ),
    "25_solvers": Entry("explanation.solvers:draw", "solvers"),
    "26_solver_histories": Entry("explanation.solvers:histories", "solver_histories"),
    "27_tuned": Entry("explanation.tuned:draw", "tuned objective spectrum", derived.searches),
    "28_early_stopping": Entry(
        "explanation.early_stopping:draw",
        f"early_stopping {PATH} features",
        derived.is_inverse_problem,
    ),
    "suite_profiles": Entry("suite.profiles:draw", "profiles suite_ranking", target="suite"),
    "sweep_maps": _of_a_sweep("explanation.sweep:maps", "sweep_descent"),
    "sweep_costs": _of_a_sweep("explanation.sweep:costs", "sweep_descent"),
    "sweep_lambdas": _of_a_sweep("explanation.sweep:lambdas", "sweep_lambdas"),
}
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
    2: "01",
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
