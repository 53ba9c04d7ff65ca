"""The command line that `ridgelab run` gives Snakemake, as Snakemake itself reads it."""

import pytest
import yaml
from snakemake.cli import parse_args
from snakemake.utils import available_cpu_count

from helpers import Workflow
from ridgelab import InputError
from ridgelab.cli.launch import snakemake_arguments

ALL = available_cpu_count()
ODD = ALL + 5


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNAKEMAKE_PROFILE", raising=False)


def options(*words, **data):
    return parse_args(snakemake_arguments(data, None, list(words)))[1]


def write_profile(folder, text):
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(text)


@pytest.mark.parametrize(("text", "cores"), [(f"cores: {ODD}", ODD), ("latency-wait: 7", ALL)])
@pytest.mark.parametrize("way", ["variable", "--profile", "--workflow-profile", "default"])
def test_a_profile_keeps_its_cores_and_one_without_gets_all(
    tmp_path, monkeypatch, way, text, cores
):
    write_profile(tmp_path / ("profiles/default" if way == "default" else "site"), text)
    if way == "variable":
        monkeypatch.setenv("SNAKEMAKE_PROFILE", "site")
    words = [f"{way}=site"] if way.startswith("--") else []
    assert options("ridge", *words).cores == cores
    assert options("ridge", *words, "-c1").cores == 1


def test_the_variable_finds_a_packaged_profile_and_yields_to_the_flag(monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "profiles/slurm")
    on_cluster = options("ridge")
    assert (on_cluster.executor, on_cluster.cores) == ("slurm", 1)
    assert list(on_cluster.targets) == ["ridge"]
    assert options("--profile", "none").cores == ALL


def test_every_setting_is_kept_and_no_target_is_swallowed(tmp_path):
    (tmp_path / "a.yaml").touch()
    words = "--config data.synthetic.seed=3 ridge -C data.missing=? --configfile a.yaml descent"
    read = options(*words.split())
    assert read.config == ['data={synthetic: {seed: "3"}}', 'data={missing: "?"}']
    assert list(map(str, read.configfile)) == ["a.yaml"]
    assert set(read.targets) == {"ridge", "descent"}


def test_a_mistyped_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no file or folder 'ordrs'"):
        snakemake_arguments({"target": "revenue"}, None, ["ordrs"], fit=True)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--group", "region"], {"split": "group", "split_column": "region", "keep_group": True}),
        (["--time", "ads", "--effects", "linear"], {"split": "time", "keep_time": True}),
        (["--time", "ads", "--group", "region"], {"split": "time", "series": "region"}),
    ],
)
@pytest.mark.slow
def test_fit_sets_all_that_goes_with_a_group_or_a_time(tmp_path, sales, flags, expected):
    sales.assign(y=1 * (sales.y > sales.y.median())).to_csv(tmp_path / "t.csv", index=False)
    workflow = Workflow(tmp_path)
    workflow.ridgelab("fit", "t.csv", "--target", "y", "--page-rows", *flags)
    config = yaml.safe_load((workflow.results / "resolved_config.yaml").read_text())
    assert expected.items() <= config["data"].items() and config["ridge"]["page_rows"]
    assert workflow.tables()["diagnosis"].family[0] == "binomial"
