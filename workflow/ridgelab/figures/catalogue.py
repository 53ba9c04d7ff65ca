"""The figures, and what each reads. Planning imports this, so it imports no plotting."""

from typing import NamedTuple


class Entry(NamedTuple):
    """`function` takes each of `tables` by name. `needs` is the part of a study it cannot lack."""

    function: str
    tables: str
    needs: str | None = None


FIGURES = {
    "01_demonstration": Entry(
        "demonstration:draw", "demonstration demonstration_weights objective"
    ),
    "02_weight_error": Entry("truth:weight_error", "lambda_path lambda_choices", "truth"),
    "03_signal_and_null": Entry("truth:signal_and_null", "lambda_path lambda_choices", "truth"),
    "04_spectrum": Entry("conditioning:eigenvalues", "spectrum filter_factors diagnosis"),
    "05_train_and_test": Entry("penalty:train_and_test", "lambda_path lambda_choices"),
    "06_bias_and_variance": Entry("truth:bias_and_variance", "lambda_path lambda_choices", "truth"),
    "07_gradient_map": Entry("grids:gradient_map", "descent objective"),
    "08_objective_samples": Entry("histories:samples", "histories objective"),
    "09_gradient_panels": Entry("histories:gradient_panels", "histories"),
    "10_gradient_by_beta": Entry("grids:gradient_by_beta", "descent objective"),
    "11_two_pairs": Entry("histories:two_pairs", "histories objective"),
    "12_gap_panels": Entry("histories:gap_panels", "histories"),
    "13_epochs_map": Entry("grids:epochs_map", "descent"),
    "14_loops_map": Entry("grids:loops_map", "descent"),
    "15_roundoff": Entry("roundoff:draw", "roundoff objective", "roundoff"),
    "16_picard": Entry("conditioning:picard", "spectrum diagnosis"),
    "17_collinearity": Entry("conditioning:collinearity", "features variance_proportions"),
    "18_ridge_trace": Entry("penalty:trace", "ridge_trace lambda_choices diagnosis"),
    "19_criteria": Entry("penalty:criteria", "lambda_path lambda_choices"),
    "20_atlas": Entry("atlas:draw", "atlas objective", "atlas"),
    "21_mean_step": Entry("explanation:mean_step", "dynamics"),
    "22_resonance": Entry("explanation:resonance", "resonance", "resonance"),
    "23_replicate_maps": Entry("replicates:maps", "cell_summary", "replicates"),
    "24_replicate_fits": Entry(
        "replicates:fits", "replicate_lambdas replicate_coefficients features", "replicates"
    ),
    "25_solvers": Entry("solvers:draw", "solvers"),
}

Pair = tuple[float, float]
DEMONSTRATION = (0.5, 0.5)
VIEWS = {
    "samples": [(0.1, 0.9), (0.3, 0.5), (0.4, 0.6), (0.7, 0.8), (0.9, 0.2)],
    "panels": [(a, b) for a in (0.1, 0.3, 0.4, 0.5, 0.7, 0.9) for b in (0.2, 0.4, 0.6, 0.9)],
    "pair": [(0.4, 0.6), (0.5, 0.9)],
}


def featured_cells(alphas: list[float], betas: list[float]) -> tuple[Pair, dict[str, list[Pair]]]:
    """Return the cells of a grid that are nearest to those the published figures show."""

    def nearest(pair: Pair) -> Pair:
        alpha, beta = pair
        return min(alphas, key=lambda a: abs(a - alpha)), min(betas, key=lambda b: abs(b - beta))

    views = {view: sorted(set(map(nearest, pairs))) for view, pairs in VIEWS.items()}
    return nearest(DEMONSTRATION), views
