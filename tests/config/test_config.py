import pytest
import yaml

from helpers import ROOT
from ridgelab import InputError, RidgeRegressor
from ridgelab.config import document
from ridgelab.config.schema import Config, Dialect
from ridgelab.config.validate import keys_of, parse, resolve, with_points


def load(text):
    return with_points(resolve(yaml.safe_load(text)))


def test_the_shipped_config_comes_from_the_schema_and_says_what_each_key_allows():
    shipped = (ROOT / "config.yaml").read_text()
    assert shipped == document.config_file(), "run make docs"
    assert Config.model_validate(yaml.safe_load(shipped)) == Config()
    said = " ".join(shipped.replace("#", " ").split())
    for key, _ in keys_of(Config):
        assert f" {key.rpartition('.')[2]}: " in said, key
    assert "fewer rows or groups. Allowed: a whole number from 2 to 100." in said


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
    assert resolve(table.as_repeated()).as_repeated() == table.as_repeated()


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
        ("atlas: {alpha_range: [0.5, 0.5]}", r"atlas\.alpha_range must be two numbers"),
        ("sweep: {descent.initial_stp: [1]}", r"Did you mean 'descent\.initial_step'"),
        ("sweep: {atlas.points: [2, 3]}", "not a key of data, ridge or descent"),
        ("sweep: {data.synthetic: [1]}", "not a key of data, ridge or descent"),
        ("sweep: {data.folds: []}", r"data\.folds has an empty list"),
        ("sweep: {data.folds: [5, 1]}", r"data\.folds must be.*sweep, at data\.folds = 1"),
        (
            "sweep: {data.split_seed: {start: 1, stop: 50, step: 1}, data.folds: "
            "{start: 2, stop: 51, step: 1}}",
            "2,500 combinations",
        ),
        ("results: 'a{b}'", "results must be a folder"),
        ("results: s3://bucket/results", "results must be a folder on this file system"),
        ("data: {path: [a.csv, 'gs://b/c.csv'], target: y}", r"data\.path must be on this file"),
    ],
)
def test_a_bad_config_names_the_key_and_what_is_allowed(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"lam": "lo"}, "^lam must be"),
        ({"lam": -1}, "^lam must be"),
        ({"level": 95}, "^level must be"),
        ({"errors": "hc3"}, "^errors must be"),
        ({"intercept": 2}, "^intercept must be"),
        ({"family": "poison"}, "^family must be"),
        ({"family": "poisson", "log_target": True}, "^family='poisson' .* log_target=True"),
        ({"data": {"exposure": "ads"}}, "^data={'exposure': 'ads'} needs family='poisson'"),
    ],
)
def test_an_estimators_errors_name_its_own_parameters(sales, parameters, message):
    with pytest.raises(InputError, match=message):
        RidgeRegressor(**parameters).fit(sales[["price", "ads"]], sales.y)


def test_a_part_of_a_section_names_its_keys_in_full():
    with pytest.raises(InputError, match=r"^data\.decimal must be"):
        parse(Dialect, {"decimal": ";"})
