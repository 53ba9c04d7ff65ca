import pytest
import yaml

from helpers import ROOT
from ridgelab import InputError
from ridgelab.config.schema import Config
from ridgelab.config.validate import resolve


def load(text):
    return resolve(yaml.safe_load(text))


def keys(config, prefix=""):
    for name, value in config.items():
        yield from keys(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]


def test_the_shipped_config_and_its_manual_list_the_schema():
    shipped, schema = (
        yaml.safe_load((ROOT / "config.yaml").read_text()),
        Config().model_dump(by_alias=True),
    )
    assert set(keys(shipped)) == set(keys(schema))
    assert Config.model_validate(shipped) == Config()
    manual = (ROOT / "docs" / "config.md").read_text()
    assert [key for key in keys(schema) if f"`{key}`" not in manual] == []


def test_spellings_of_one_config_are_equal():
    listed = load("descent: {alphas: [0.3, 0.1, 0.2, 0.1], tolerance: 0.001, epochs: 10000}")
    ranged = load(
        "descent: {alphas: {start: 0.1, stop: 0.3, step: 0.1}, tolerance: 1e-3, epochs: 1e4}"
    )
    assert listed == ranged and listed.descent.alphas == [0.1, 0.2, 0.3]


def test_ranges_hold_round_numbers():
    assert load("ridge: {lambdas: {start: 1e-2, stop: 10, num: 4, log: true}}").ridge.lambdas == [
        0.01,
        0.1,
        1,
        10,
    ]
    through_zero = load("ridge: {lambdas: {start: -0.3, stop: 0.1, step: 0.1}}").ridge.lambdas
    assert repr(through_zero) == "[-0.3, -0.2, -0.1, 0.0, 0.1]"


def test_auto_follows_the_kind_of_data():
    synthetic, table = load("{}"), load("data: {path: a.csv, target: 2026}")
    assert (synthetic.data.intercept, synthetic.descent.lam, synthetic.descent.tolerance) == (
        False,
        1.2,
        1e-3,
    )
    assert (table.data.standardize, table.descent.lam, table.ridge.select) == (
        True,
        "selected",
        "loo",
    )
    assert table.data.target == "2026"
    assert load("data: {test_fraction: 0.0001}").ridge.select == "loo"
    assert resolve(table.model_dump(by_alias=True)) == table


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("descent: {alpha: [0.5]}", r"descent\.alpha is not a config key\. Did you mean 'alphas'"),
        ("decsent: {}", "decsent is not a config key"),
        ("descent: {alphas: [0.5, 1]}", r"descent\.alphas must be .* between 0 and 1"),
        ("descent: {betas: [0]}", r"descent\.betas must be .* between 0 and 1"),
        ("descent: {betas: []}", r"descent\.betas must be one or more"),
        ("descent: {betas: {start: 0.9, stop: 0.1, step: 0.1}}", r"descent\.betas must be"),
        ("descent: {betas: {start: 0.1, stop: 0.9, step: 1e-300}}", r"descent\.betas.*20,000"),
        ("descent: {betas: {start: 0.1, stop: 0.9}}", r"descent\.betas must be"),
        ("descent: {betas: [0.9999999]}", r"descent\.betas must be at most"),
        ("descent: {tolerance: .nan}", r"descent\.tolerance must be auto, or a positive"),
        ("descent: {epochs: true}", r"descent\.epochs must be a whole number"),
        ("descent: {epochs: 1.5}", r"descent\.epochs must be a whole number"),
        ("descent: {arithmetic: fast}", "exact or float64"),
        ("descent: 3", "descent must be a group of keys"),
        ("ridge: {lambdas: {start: 0, stop: 1, num: 3, log: true}}", r"ridge\.lambdas must be"),
        ("ridge: {select: best}", r"ridge\.select must be .*loo"),
        ("descent: {alphas: {start: 0.001, stop: 0.999, num: 999}}", "27,025 jobs.*20,000"),
        ("data: {path: a.csv}", r"data\.target"),
        ("data: {target: y}", r"data\.path"),
        ("data: {path: a.csv, target: y, split: group}", r"data\.split_column"),
        ("data: {encoding: klingon}", r"data\.encoding"),
        ("data: {synthetic: {features: 5}}", r"data\.synthetic\.signal"),
        ("results: 'a{b}'", "results must be a folder"),
    ],
)
def test_a_bad_config_names_the_key_and_what_is_allowed(text, message):
    with pytest.raises(InputError, match=message):
        load(text)
