"""A user's own rule below ours is never stale, and does not rerun when nothing changed."""

import re

import pytest
import yaml

from helpers import BIN, ROOT, TINY, InProcess, Workflow, merged

pytestmark = pytest.mark.slow

SNAKEFILE = ROOT / "Snakefile"
MINE = """
rule mine:
    input: {tables}
    output: "mine.txt"
    default_target: True
    shell: "python -c 'import sys, pandas; print([int(pandas.read_parquet(p).epochs.sum()) "
        "for p in sys.argv[1:]])' {{input}} > {{output}}"
"""
MODULE = (
    f'module {{0}}:\n    snakefile: "{SNAKEFILE}"\n    {{1}}\nuse rule * from {{0}} as {{0}}_*\n'
)
WAYS = {
    "module": (f'configfile: "my.yaml"\n{MODULE.format("lab", "config: config")}', ["results"]),
    "prefix": (
        'configfile: "my.yaml"\n'
        + MODULE.format("lab", 'config: config\n    prefix: "out/lab"')
        + "use rule fixed_epochs from lab as lab_fixed_epochs with:\n    threads: 2\n",
        ["out/lab/results"],
    ),
    "twice": (
        'configfile: "my.yaml"\n'
        + MODULE.format("a", 'config: config\n    prefix: "a"')
        + MODULE.format("b", 'config: config | {"results": "b", "descent": config["other"]}'),
        ["a/results", "b"],
    ),
    "include": (
        f'configfile: "my.yaml"\nrule all:\n    input: "mine.txt"\ninclude: "{SNAKEFILE}"\n',
        ["results"],
    ),
}


class Theirs(Workflow):
    """A folder with a user's own Snakefile and config, which has keys of its own."""

    def __init__(self, folder, text):
        super().__init__(folder, code=folder)
        (folder / "config.yaml").unlink()
        (folder / "Snakefile").write_text(text.replace("python -c", f"{BIN / 'python'} -c"))

    def edit(self, **descent):
        self.config = merged(TINY, {"descent": descent})
        other = self.config["descent"] | {"tolerance": 0.1}
        (self.folder / "my.yaml").write_text(yaml.safe_dump(self.config | {"other": other}))

    def expected(self, count):
        studies = [InProcess(self.folder / "clean", self.config, edit) for edit in OTHER[:count]]
        return f"{[int(study['descent'].epochs.sum()) for study in studies]}\n"


OTHER = [{}, {"descent": {"tolerance": 0.1}}]


@pytest.mark.parametrize(("text", "folders"), WAYS.values(), ids=WAYS)
def test_a_rule_below_ours_follows_every_edit(tmp_path, text, folders):
    tables = [f"{folder}/tables/descent.parquet" for folder in folders]
    theirs, seen = Theirs(tmp_path, text + MINE.format(tables=tables)), []
    for step, forget in ((1, False), (0.01, False), (1, True)):
        theirs.edit(initial_step=step)
        if forget:
            theirs.forget()
        jobs = theirs.run()
        seen.append((tmp_path / "mine.txt").read_text())
        assert seen[-1] == theirs.expected(len(folders))
    assert seen[0] != seen[1] and all(re.fullmatch(r"mine|\w*publish", rule) for rule in jobs)
    assert (tmp_path / folders[0] / "provenance.json").exists()
    assert not theirs.run()


def test_an_edit_elsewhere_leaves_their_rule_alone_and_a_run_of_ours_does_not_hide_one(tmp_path):
    theirs = Theirs(
        tmp_path, WAYS["module"][0] + MINE.format(tables=["results/tables/descent.parquet"])
    )
    theirs.edit()
    theirs.run()
    theirs.forget()
    config = yaml.safe_load((tmp_path / "my.yaml").read_text())
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(merged(config, {"atlas": {"points": 3}})))
    assert "mine" not in theirs.run("mine", "lab_descent")
    theirs.edit(epochs=7)
    theirs.run("lab_descent")
    theirs.forget()
    assert set(theirs.run()) == {"mine"}
    assert (tmp_path / "mine.txt").read_text() == theirs.expected(1)


@pytest.mark.parametrize("way", ["prefix", "include"])
def test_their_rule_reads_a_cell_off_the_grid(tmp_path, way):
    text, (folder,) = WAYS[way]
    cell = f"{folder}/cells/fixed_tolerance/0.65_0.85.parquet"
    theirs = Theirs(tmp_path, text + MINE.format(tables=[cell]))
    named = {"descent": {"alphas": [0.65], "betas": [0.85]}}
    for step in (1, 0.01, 1):
        theirs.edit(initial_step=step)
        theirs.run()
        epochs = InProcess(tmp_path / "clean", theirs.config, named)["descent"].epochs[1]
        assert (tmp_path / "mine.txt").read_text() == f"[{epochs}]\n"
        theirs.forget()
    assert not theirs.run()


def test_their_target_may_ask_for_the_input_of_ours(tmp_path):
    rule = "rule all:\n    input: rules.lab_descent.input\n    default_target: True\n"
    theirs = Theirs(tmp_path, WAYS["module"][0] + rule)
    for epochs in (7, 9):
        theirs.edit(epochs=epochs)
        theirs.run()
        assert theirs.tables()["descent"].epochs[0] == epochs


def test_two_configs_cannot_share_a_folder(tmp_path):
    text = MODULE.format("a", "config: {}") + MODULE.format("b", 'config: {"atlas": {"points": 2}}')
    assert "would both write to results" in Theirs(tmp_path, text).call("-n", ok=False)


def test_a_table_that_their_rule_remakes_is_never_read_stale(tmp_path, sales):
    config = merged(TINY, {"data": {"path": "made.csv", "target": "y"}})
    text = MODULE.format("lab", f"config: {config}\n    prefix: 'lab'")
    theirs = Theirs(
        tmp_path,
        text
        + 'rule copy:\n    input: "raw.csv"\n    output: "made.csv"\n'
        + '    shell: "cp {input} {output}"\n',
    )
    theirs.results = tmp_path / "lab" / "results"
    for rows in (40, 30):
        sales.head(rows).to_csv(tmp_path / "raw.csv", index=False)
        assert "made.csv" in theirs.call("lab_ridge", ok=False)
        theirs.call("made.csv")
        theirs.call("lab_ridge")
        assert theirs.tables()["diagnosis"].n_train[0] == 0.7 * rows


def example(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(heading)[2]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


def test_the_manuals_module(tmp_path):
    text = example("composing.md", "# ")[0].replace("path/to/ridgelab", str(ROOT))
    theirs = Theirs(tmp_path, text)
    theirs.edit()
    theirs.run()
    assert len(text.strip().splitlines()) <= 10
    assert len((tmp_path / "descent.csv").read_text().splitlines()) == 9


def test_the_manuals_new_table_and_an_edit_to_its_code(tmp_path):
    function, rule = example("architecture.md", "## Adding a table")[:2]
    (tmp_path / "cheapest.py").write_text(function)
    workflow = Workflow(tmp_path)
    workflow.edit_code(
        "../rules/descent.smk", "rule descent_table:", f"{rule}\n\nrule descent_table:"
    )
    workflow.edit_code("../rules/descent.smk", "descent.cheapest:", "cheapest.py:")
    workflow.run("descent", "cheapest_table")
    grid = workflow.tables()["descent"].query("mode == 'fixed_tolerance'")
    assert workflow.tables()["cheapest"].loops[0] == (grid.epochs + grid.backtracks).min()
    (tmp_path / "cheapest.py").write_text(function.replace("nsmallest", "nlargest"))
    assert set(workflow.run("cheapest_table")) == {"cheapest_table", "provenance", "publish"}
    assert workflow.tables()["cheapest"].loops[0] == (grid.epochs + grid.backtracks).max()


def test_their_checkpoint_variables_and_wildcards_get_along_with_ours(tmp_path):
    text = f"""
configfile: "my.yaml"
tables = "results/tables"
include: "{SNAKEFILE}"
study = "pilot"
checkpoint pick:
    output: touch("{{key}}/picked")
def picked(_):
    checkpoints.pick.get(key="a")
    return tables + "/descent.parquet"
"""
    theirs = Theirs(tmp_path, text + MINE.format(tables="picked"))
    theirs.edit()
    theirs.run()
    assert (tmp_path / "mine.txt").read_text() == theirs.expected(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WAYS["module"][0], "Write it as results/tables/descent.parquet"),
        (f'include: "{SNAKEFILE}"\nconfigfile: "my.yaml"\n', "Put `configfile:` before it"),
    ],
    ids=["another spelling", "a late config"],
)
def test_what_would_be_stale_or_ignored_is_refused(workflow, text, message):
    table = workflow.results / "tables" / "descent.parquet"
    theirs = Theirs(workflow.folder, text + MINE.format(tables=[str(table)]))
    theirs.edit()
    assert message in theirs.call(ok=False)
