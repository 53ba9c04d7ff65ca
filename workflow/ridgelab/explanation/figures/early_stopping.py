"""Stopping early, beside a penalty."""

import numpy as np
import pandas as pd

from ridgelab.charts import BLUE, GREY, ORANGE, Chart, line, logarithmic, positive
from ridgelab.wording import number


def draw(
    early_stopping: pd.DataFrame,
    lambda_path: pd.DataFrame,
    lambda_choices: pd.DataFrame,
    features: pd.DataFrame,
) -> Chart:
    """Draw the error against the epochs at λ = 0, and against λ."""
    chart = Chart("Stopping early, beside a penalty", 10, 4.4)
    by_epoch, by_lambda = chart.panels(2, sharey=True)
    if early_stopping.error.isna().all():
        chart.caption = "This needs squared error, and a true solution that is not zero."
        return chart
    size = np.linalg.norm(features.true_weight)
    path = lambda_path.assign(error=lambda_path.error_norm / size)
    path = path[path.error < 3]
    line(by_epoch, early_stopping.epoch + 1, positive(early_stopping.error), color=BLUE)
    line(by_lambda, path["lambda"], positive(path.error), color=ORANGE)
    by_epoch.set(title="Descent with no penalty", xlabel="epoch + 1")
    by_epoch.set(ylabel="‖w − w_true‖ / ‖w_true‖")
    by_lambda.set(title="Ridge", xlabel="λ", ylabel="")
    for axes in (by_epoch, by_lambda):
        logarithmic(axes, "xy")
    by_lambda.invert_xaxis()

    best = early_stopping.loc[early_stopping.error.idxmin()]
    last = early_stopping.iloc[-1]
    choices = lambda_choices.set_index("criterion")
    chart.caption = (
        f"Descent is nearest to the truth at epoch {best.epoch:,}, {_percent(best.error)} from it, "
        f"and ends at {_percent(last.error)} after {last.epoch:,}. The best λ is "
        f"{_percent(choices.value['error_norm'] / size)} from it."
    )
    style = {"color": GREY, "ls": "--", "label": "the discrepancy principle"}
    if early_stopping.within_noise.any():
        stop = early_stopping[early_stopping.within_noise].iloc[0]
        by_epoch.axvline(stop.epoch + 1, **style)
        by_epoch.legend()
        chart.caption += (
            f" The discrepancy principle stops at epoch {stop.epoch:,}, at {_percent(stop.error)}."
        )
    if pd.notna(lam := choices["lambda"].get("discrepancy")):
        by_lambda.axvline(lam, **style)
    return chart


def _percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"
