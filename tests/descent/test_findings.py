"""Every finding can fail: each is judged on the reference study's tables, and on tampered ones."""

import numpy as np
import pytest

from helpers import TINY, InProcess, plan
from ridgelab.descent import problem
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.studies import findings
from ridgelab.descent.studies.statements import STATEMENTS

FIXED = "mode == 'fixed_epochs'"
REACHED = "mode == 'fixed_tolerance'"
LUCKY = "alpha == 0.4 and beta == 0.6"
TAMPERING = {
    1: ("lambda_choices", "criterion == 'test_mse'", {"lambda": 1e9, "at_edge": True}),
    2: ("demonstration_weights", "descent == descent", {"closed_form": "1 - 3 * closed_form"}),
    3: ("descent", f"{FIXED} and alpha >= 0.5 and beta >= 0.6", {"grad_norm": 1e9}),
    4: ("descent", f"{FIXED} and alpha < 0.5 and beta >= 0.6", {"grad_norm": 1e-9}),
    5: ("descent", f"{FIXED} and beta <= 0.3", {"grad_norm": 0.5}),
    6: ("descent", f"{FIXED} and beta == 0.9", {"grad_norm": 1e9}),
    7: ("roundoff", "arithmetic == 'float64'", {"status": "'converged'"}),
    8: ("descent", f"{REACHED} and alpha == 0.8 and beta == 0.7", {"epochs": "epochs * 3"}),
    9: ("descent", REACHED, {"backtracks": "backtracks * 10 ** (10 * alpha)"}),
    10: ("descent", f"{REACHED} and {LUCKY}", {"backtracks": 10**9}),
    11: ("histories", LUCKY, {"step": "step * 1000"}),
    12: ("lambda_choices", "criterion == 'loo'", {"lambda": 99.0, "test_mse": 9.0}),
    13: ("descent", REACHED, {"epochs": "1000 * 100 ** beta / alpha"}),
    14: ("descent", FIXED, {"grad_norm": 2.0}),
    15: ("dynamics", "alpha > 0", {"oscillation": "1 - beta"}),
    16: ("lambda_path", "df >= 0", {"error_norm": 1.0, "loo_mse": 1.0}),
    17: ("replicates", "alpha == 0.7 and beta == 0.8", {"calls": 10**9}),
}
REDEEMING = {
    12: ("lambda_choices", "criterion == 'loo'", {"lambda": 1.2, "test_mse": 1.172}),
    17: ("replicates", "alpha == 0.7 and beta == 0.8", {"calls": 900}),
}


@pytest.fixture(scope="module")
def tables(reference):
    files = plan().inputs("findings_table", reference.config)["tables"]
    return {name: reference[name] for name in (file.name.partition(".")[0] for file in files)}


def judged(tables, number, name, rows, changes):
    table = tables[name].copy()
    chosen = table.eval(rows, engine="python")
    for column, value in changes.items():
        value = table.eval(value, engine="python") if isinstance(value, str) else value
        table[column] = np.where(chosen, value, table[column])
    return findings.table(tables | {name: table}).set_index("id").verdict[number]


@pytest.mark.slow
@pytest.mark.parametrize("number", range(1, len(STATEMENTS) + 1))
def test_a_finding_fails_on_tampered_tables_and_not_on_all(tables, number):
    assert judged(tables, number, *TAMPERING[number]) == "fails"
    if number in REDEEMING:  # those fail on the study's own tables too
        assert judged(tables, number, *REDEEMING[number]) == "holds"
    else:
        assert findings.table(tables).verdict[number - 1] in ("holds", "partly")


@pytest.mark.slow
def test_descent_to_a_wrong_closed_form_is_found_out(tmp_path, monkeypatch):
    def wrong(*arguments):
        posed = right(*arguments)
        return Quadratic.of(
            posed.spectrum.curvature,
            1 - 3 * posed.minimiser.weights,
            minimum=posed.minimum,
            lam=posed.lam,
        )

    assert InProcess(tmp_path / "right", TINY)["findings"].verdict[1] == "holds"
    right = problem.quadratic
    monkeypatch.setattr(problem, "quadratic", wrong)
    assert InProcess(tmp_path / "wrong", TINY)["findings"].verdict[1] == "fails"


def test_findings_about_armijos_grid_do_not_judge_another_search(tmp_path):
    found = InProcess(tmp_path, TINY, {"descent": {"search": "adaptive"}})["findings"]
    assert set(found.id[found.verdict != "not_applicable"]) <= {1, 2, 12, 16}
