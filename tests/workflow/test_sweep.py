"""A sweep gives what single runs give, and shares their work."""

import pandas as pd
import pytest

from helpers import TINY, InProcess, Workflow, table_study

pytestmark = pytest.mark.slow

KEYS = ["data.synthetic.seed", "descent.initial_step"]
COUNTS = ["alpha", "beta", "status", "epochs", "backtracks"]


def assert_as_single(tables, where, single):
    def at(name):
        return tables[name][(tables[name][list(where)] == pd.Series(where)).all(axis=1)]

    grid = single["descent"].query("mode == 'fixed_tolerance'")
    assert at("sweep_descent")[COUNTS].to_numpy().tolist() == grid[COUNTS].to_numpy().tolist()
    columns = ["criterion", "lambda", "selected"]
    pd.testing.assert_frame_equal(
        at("sweep_lambdas")[columns].reset_index(drop=True), single["lambda_choices"][columns]
    )


def test_a_sweep_and_a_new_point(tmp_path):
    workflow = Workflow(tmp_path)
    workflow.configure({"sweep": {KEYS[0]: [1, 2], KEYS[1]: [1, "1e-2", 0.01]}})
    jobs = workflow.run("sweep")
    cached = workflow.cached()
    assert (jobs["data"], jobs["path"], jobs["problem"], jobs["sweep_cells"]) == (2, 2, 2, 4)
    assert len(list(workflow.results.glob("figures/sweep_*"))) == 6

    workflow.configure({"sweep": {KEYS[0]: [1, 2, 3], KEYS[1]: [1, 0.01]}})
    jobs = workflow.run("sweep")
    assert (jobs["data"], jobs["sweep_cells"]) == (
        1,
        2,
    ) and cached.items() <= workflow.cached().items()
    for seed, step in ((1, 1), (2, 0.01), (3, 0.01)):
        single = {"data": {"synthetic": {"seed": seed}}, "descent": {"initial_step": step}}
        where = dict(zip(KEYS, (seed, step), strict=True))
        assert_as_single(workflow.tables(), where, InProcess(tmp_path / "single", TINY, single))
    assert not workflow.run("sweep")


def test_keys_of_any_kind_and_autos_that_differ_between_points(tmp_path, sales):
    sweep = {
        "data.drop": [[], ["ads"]],
        "descent.lambda": ["selected", 2],
        "descent.arithmetic": ["float64"],
    }
    study = table_study(tmp_path, sales, config=TINY | {"sweep": sweep})
    tables = {name: study[name] for name in ("sweep_descent", "sweep_lambdas")}
    descent = TINY["descent"] | {"lambda": 2, "arithmetic": "float64"}
    single = table_study(tmp_path, sales, config=TINY | {"descent": descent}, drop=["ads"])
    assert_as_single(tables, {"data.drop": '["ads"]', "descent.lambda": "2.0"}, single)
    assert all(study.publish(path).exists() for path in study.wanted("sweep"))

    chosen = InProcess(tmp_path, TINY, {"sweep": {"data": {"test_fraction": [0, 0.3]}}})
    assert chosen["sweep_lambdas"].query("selected").criterion.tolist() == ["loo", "test_mse"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({}, "nothing to sweep"),
        ({"descent.lambda": [1, -1e9]}, "at descent.lambda = -1000000000.0"),
    ],
)
def test_a_sweep_that_cannot_run_says_why(tmp_path, sweep, message):
    workflow = Workflow(tmp_path)
    workflow.configure({"sweep": sweep})
    output = workflow.call("sweep", ok=False)
    assert message in output and "Traceback" not in output and not workflow.tables()


def test_a_sweep_leaves_the_main_study_in_place(workflow):
    before = workflow.published()
    workflow.configure({"sweep": {"descent.initial_step": [1, 0.1]}})
    assert not {"data", "path"} & set(workflow.run("sweep"))
    changed = {path.name for path in before if workflow.published().get(path) != before[path]}
    assert changed == {"provenance.json", "resolved_config.yaml", "report.html"}
    assert 'id="sweep_maps"' in (workflow.results / "report.html").read_text()
