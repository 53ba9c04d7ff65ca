"""What was released keeps working. `stored/` holds names and files that each release wrote.

Files numbered 1 are from commit 32ff3d4, 2 from 2f53ad8, and 3 from d76b222. Their data is made up.
"""

import inspect
import re
import zipfile
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
import yaml

import ridgelab
from helpers import ROOT, InProcess, Workflow, plan
from ridgelab.cli import main
from ridgelab.config.schema import Config
from ridgelab.config.validate import keys_of

STORED = ROOT / "tests" / "stored"
NAMES = {
    number: yaml.safe_load((STORED / f"names_{number}.yaml").read_text()) for number in (1, 2, 3)
}
each_release = pytest.mark.parametrize("release", NAMES)

FOLDERS = {"flats": 1, "textbook": 1, "binomial": 2, "gaussian": 2, "models": 2}
FOLDERS |= {"curves": 3, "poisson": 3, "kinds": 3}
"""The release that wrote each. `textbook` is synthetic; it and `gaussian` descend in float64."""
MODELS = {
    "models": "gaussian log two_targets binomial poisson",
    "kinds": "line pairs log two_targets binomial multinomial poisson gamma tweedie many_levels "
    "words",
}
"""The models that the estimators saved, each beside what `ridgelab predict` made of new.csv."""
WORDED = {"data_notes", "model_notes"}
"""Tables of sentences, whose wording is not promised."""
SENTENCES = {"diagnosis": ["summary"], "columns": ["what"]}
"""Columns of such sentences in other tables."""
CORRECTED = {
    ("binomial", "scores"): [
        # These pooled leave-one-out predictions whose intercepts differ.
        ("scored_on == 'loo'", ["auc", "calibration_slope"]),
        # The mean is now scored as the model is.
        ("scored_on == 'loo' and model == 'mean'", slice("rmse", None)),
    ],
}
"""The rows and columns of a folder's table in which release 2 was wrong."""
WIDENED = {
    "intervals": lambda table: (table.model == "ridge", ["lower", "upper"]),
    "scores": lambda table: (table.index, table.columns.str.contains("_lower|_upper")),
}
"""The ends that were too narrow in every release: they left out the bias, or Student's t."""
WITHIN = {"poisson": 5e-6}
"""Release 3 solved its path to 1e-5, which moved what follows from the chosen λ by up to 2e-6."""


@pytest.fixture
def released(tmp_path):
    """Unpack a folder in which a release ran."""

    def folder(name):
        workflow = Workflow(tmp_path / name)
        with zipfile.ZipFile(STORED / f"format_{FOLDERS[name]}.zip") as archive:
            members = [member for member in archive.namelist() if member.startswith(f"{name}/")]
            archive.extractall(tmp_path, members)
        return workflow

    return folder


@pytest.fixture
def predicted(tmp_path, monkeypatch):
    """Return what `ridgelab predict` writes for a model and the new.csv of a folder."""

    def predict(folder, model):
        output = tmp_path / "now.csv"
        words = ["predict", folder / model, folder / "new.csv", "--output", output]
        monkeypatch.setattr("sys.argv", ["ridgelab", *map(str, words)])
        monkeypatch.setenv("RIDGELAB_COMMAND", "")  # which the command sets, and this restores
        main()
        return pd.read_csv(output)

    return predict


def assert_same(old, new, within=1e-6):
    """Another processor's BLAS may change the last bits."""
    pd.testing.assert_frame_equal(old, new[old.columns], rtol=within, atol=1e-9)


def assert_same_predictions(old, new):
    assert_same(old.drop(columns="note"), new)
    assert new.note[old.note.notna()].notna().all()


def assert_replays(workflow, within=1e-6):
    history, weights = ridgelab.load_history(workflow.results, "fixed_epochs", 0.3, 0.5)
    assert_same(pd.read_parquet(workflow.folder / "history.parquet"), history.join(weights), within)


def released_names(kind):
    return {name for names in NAMES.values() for name in names.get(kind, "").split()}


@pytest.mark.slow
def test_rule_names(tmp_path):
    rules = re.findall(r"^\w+", Workflow(tmp_path).call("--list-rules"), re.MULTILINE)
    # These were only on the architecture page, and are now the rules `figure` and `roundoff`.
    joined = re.compile(r"figure_.*|roundoff_(exact|float64)")
    assert {name for name in released_names("rules") if not joined.fullmatch(name)} <= set(rules)


@pytest.mark.slow
def test_rules_serve_as_targets_and_in_options(tmp_path):
    workflow = Workflow(tmp_path)
    jobs = workflow.run("atlas_table", "path", "--set-resources", "atlas:mem_mb=123")
    assert jobs["path"] == jobs["atlas"] == 1 and list(workflow.tables()) == ["atlas"]
    assert "mem_mb=123" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    assert workflow.run("atlas_table", "--forcerun", "atlas")["atlas_table"] == 1
    workflow.run("--until", "descent_table")
    assert set(workflow.tables()) == {"atlas", "descent"}


@pytest.mark.parametrize("command", ["run", "fit", "predict"])
def test_flags(tmp_path, command):
    flags = {flag for names in NAMES.values() for flag in names["flags"].get(command, "").split()}
    assert flags <= set(Workflow(tmp_path).ridgelab(command, "-h").split())


def test_config_keys():
    assert released_names("keys") <= {key for key, _ in keys_of(Config)}


@each_release
def test_the_released_config_means_what_it_did(tmp_path, release):
    old = InProcess(tmp_path, yaml.safe_load((STORED / f"config_{release}.yaml").read_text()))
    assert old.config.as_repeated() == InProcess(tmp_path).config.as_repeated()


def test_every_output_still_has_a_rule():
    assert released_names("outputs") <= set(plan().outputs)


@pytest.mark.slow
@each_release
def test_tables_columns_and_figures(finished, release):
    tables = finished.tables()
    for name, columns in NAMES[release]["tables"].items():
        assert list(tables[name])[: len(columns.split())] == columns.split(), name
    names = NAMES[release]["figures"].split()
    figures = {f"{name}.{kind}" for name in names for kind in ("png", "svg")}
    assert figures <= {path.name for path in (finished.results / "figures").iterdir()}


@pytest.mark.parametrize(
    ("release", "name"), [(number, name) for number in NAMES for name in NAMES[number]["functions"]]
)
def test_a_signature_has_only_gained_optional_arguments(release, name):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    old = parameters(eval(f"lambda {NAMES[release]['functions'][name][1:-1]}: None"))
    new = parameters(attrgetter(name)(ridgelab))
    positional = [each for each in old if each[1] is not inspect.Parameter.KEYWORD_ONLY]
    assert new[: len(positional)] == positional
    assert [each for each in old if each not in new] == []
    assert all(each[2] is not inspect.Parameter.empty for each in new if each not in old)


def test_results_of_functions_and_estimators(tmp_path, sales):
    x = np.array([[1, 2], [2, 1], [4, 4], [5, 9]])
    y = np.array([1, 2, 5, 6])
    predictors = sales.drop(columns="y")
    regressor = ridgelab.RidgeRegressor().fit(predictors, sales.y)
    regressor.save(tmp_path / "model.parquet")
    results = {
        "diagnose": ridgelab.diagnose(x),
        "choose_lambda": ridgelab.choose_lambda(x, y),
        "descend": ridgelab.descend(x, y, lam=1, alpha=0.5, beta=0.5),
        "RidgeRegressor": regressor,
        "RidgeClassifier": ridgelab.RidgeClassifier(1).fit(predictors, sales.y > sales.y.median()),
        "load_model": ridgelab.load_model(tmp_path / "model.parquet"),
    }
    for names in NAMES.values():
        for name, attributes in names["results"].items():
            assert set(attributes.split()) <= set(dir(results[name])), name
    assert type(results["choose_lambda"].coefficients) is np.ndarray
    assert type(results["diagnose"].vif) is np.ndarray


@pytest.mark.parametrize("name", ["flats", "textbook", "binomial", "gaussian", "curves", "poisson"])
def test_a_released_folder_replays(released, name):
    assert_replays(released(name))


@pytest.mark.parametrize("name", ["flats", "textbook"])
@pytest.mark.slow
def test_a_run_inside_a_folder_of_release_1_gives_its_tables(released, name):
    workflow = released(name)
    old = workflow.tables()
    workflow.ridgelab("run", "tables" if name == "flats" else "descent")
    assert len(old) == (29 if name == "flats" else 1)
    for table, frame in old.items():
        if table == "solvers":  # rounding decides the last norms, and Barzilai–Borwein's count
            frame = frame[["method", "status"]]
        if table == "findings":  # 2, 7 and 11 are corrected, and a superlative names its set
            frame = frame.query("id not in (2, 7, 11)")
            named = frame.evidence.str.replace(
                r"The (best cell|cheapest)", r"The grid's \1", regex=True
            )
            frame = frame.assign(evidence=named)
        if table == "diagnosis":  # which now names a VIF over 10
            frame = frame.drop(columns="summary")
        if table == "roundoff":  # in float64, that commit's own counts differ between processors
            frame = frame.query("arithmetic == 'exact'")
        now = workflow.tables()[table]
        assert len(now) == len(old[table]) + {"solvers": 4, "findings": 2}.get(table, 0)
        assert_same(frame, now.loc[frame.index])
    assert_replays(workflow)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["binomial", "gaussian", "poisson"])
def test_a_run_inside_a_folder_of_a_linear_model_gives_its_tables(released, name):
    workflow = released(name)
    old = workflow.tables()
    workflow.ridgelab("run", "ridge", "descent")
    now = workflow.tables()
    assert len(old) == {2: 20, 3: 23}[FOLDERS[name]]
    assert old.keys() <= now.keys()
    for table in old.keys() - WORDED:
        expected = old[table].drop(columns=SENTENCES.get(table, []))
        for rows, columns in CORRECTED.get((name, table), []):
            corrected = expected.loc[expected.eval(rows), columns]
            cells = corrected.index, corrected.columns
            expected.loc[cells] = now[table].loc[cells]
        if table in WIDENED:
            cells = expected.loc[WIDENED[table](expected)].axes
            expected.loc[*cells] = now[table].loc[*cells]
        assert_same(expected, now[table], WITHIN.get(name, 1e-6))
    assert_replays(workflow, WITHIN.get(name, 1e-6))


@pytest.mark.slow
def test_a_run_inside_a_folder_of_curves_predicts_about_as_it_did(released, predicted):
    workflow = released("curves")
    old = workflow.tables()
    workflow.ridgelab("run", "ridge", "descent")
    now = workflow.tables()
    for name, table in old.items():
        assert set(table) <= set(now[name]), name
    before = pd.read_csv(workflow.folder / "predicted.csv").prediction
    assert predicted(workflow.folder, "results").prediction.values == pytest.approx(before, abs=0.1)
    assert_replays(workflow)


@pytest.mark.parametrize("model", ["results", "results/tables/model.parquet"])
def test_a_folder_of_release_1_predicts_as_it_did(released, predicted, model):
    folder = released("flats").folder
    assert_same(pd.read_csv(folder / "predicted.csv"), predicted(folder, model))


@pytest.mark.parametrize("name", ["binomial", "gaussian", "curves", "poisson"])
def test_a_folder_of_a_later_release_predicts_as_it_did(released, predicted, name):
    folder = released(name).folder
    assert_same_predictions(pd.read_csv(folder / "predicted.csv"), predicted(folder, "results"))


@pytest.mark.parametrize(
    ("folder", "name"), [(folder, name) for folder in MODELS for name in MODELS[folder].split()]
)
def test_a_saved_model_predicts_as_it_did_by_the_command_and_in_python(
    released, predicted, folder, name
):
    folder = released(folder).folder
    old = pd.read_csv(folder / f"{name}.csv")
    assert_same_predictions(old, predicted(folder, f"{name}.parquet"))
    model = ridgelab.load_model(folder / f"{name}.parquet")
    in_python = model.predictions(pd.read_csv(folder / "new.csv"))
    assert_same(old.drop(columns=["row", "note"]), in_python)
