"""`ridgelab score`: its measures against scikit-learn's, and its words against known changes."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sklearn import metrics

from helpers import ROOT, table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor, load_model
from ridgelab.cli.score import score


def drawn(count, seed, noise=1.0, shift=0.0, older=0.0):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(
        {
            "age": random.normal(40 + older, 10, count),
            "size": random.exponential(size=count),
            "town": random.choice(list("abcd"), count),
        }
    )
    mean = 10 + x.age / 10 + x["size"] + (x.town == "a")
    return x.assign(y=mean + shift + noise * random.standard_t(6, count))


@cache
def fitted(kind):
    rows = labelled(drawn(1500, seed=0), kind)
    model = RidgeRegressor() if kind == "number" else RidgeClassifier()
    return model.fit(rows.drop(columns="y"), rows.y)


def labelled(rows, kind):
    if kind == "number":
        return rows
    edges, names = ([16], ["no", "yes"]) if kind == "two" else ([14, 16], ["lo", "mid", "top"])
    return rows.assign(y=np.array(names)[np.searchsorted(edges, rows.y)])


def scored(folder, model, rows, by=None):
    model.save(folder / "model.parquet")
    rows.to_csv(folder / "later.csv", index=False)
    said = score(folder / "model.parquet", folder / "later.csv", by, folder / "scores.csv", {})
    return " ".join(said.split()), pd.read_csv(folder / "scores.csv")


def test_a_numbers_measures_overall_and_by_a_column(tmp_path):
    model = fitted("number")
    rows = drawn(600, seed=1)
    rows.loc[:9, "y"] = np.nan
    said, table = scored(tmp_path, model, rows, by="town")
    assert "Scored 590 rows" in said and "10 more had no target" in said
    assert table.group.isna().is_monotonic_decreasing
    rows = rows.dropna().join(model.model_.predictions(rows))
    for group, own in [(None, rows), *rows.groupby("town")]:
        values = table[table.group == group if group else table.group.isna()].set_index("measure")
        wanted = {
            "rmse": metrics.root_mean_squared_error(own.y, own.prediction),
            "mae": metrics.mean_absolute_error(own.y, own.prediction),
            "r2": metrics.r2_score(own.y, own.prediction),
            "coverage": own.y.between(own.lower, own.upper).mean(),
            "calibration_slope": np.polyfit(own.prediction, own.y, 1)[0],
            "calibration_ratio": own.y.sum() / own.prediction.sum(),
        }
        assert values.value[list(wanted)].to_dict() == pytest.approx(wanted)
        assert values.expected.rmse == pytest.approx(model.scores_.rmse[0])
        assert values.expected.coverage == 0.95


def test_two_classes_have_precision_recall_and_lift(tmp_path):
    model = fitted("two")
    rows = labelled(drawn(600, seed=1), "two")
    _, table = scored(tmp_path, model, rows)
    is_yes, chances = rows.y == "yes", model.predict_proba(rows.drop(columns="y"))[:, 1]
    values = table.drop_duplicates("measure").set_index("measure")
    assert values.value.auc == pytest.approx(metrics.roc_auc_score(is_yes, chances))
    assert values.value.log_loss == pytest.approx(metrics.log_loss(is_yes, chances))
    assert values.expected.log_loss == pytest.approx(model.scores_.log_loss[0])
    at = table[table.threshold == 0.3].set_index("measure")
    precision = metrics.precision_score(is_yes, chances >= 0.3)
    assert at.value[["precision", "recall", "lift"]].tolist() == pytest.approx(
        [precision, metrics.recall_score(is_yes, chances >= 0.3), precision / is_yes.mean()]
    )
    assert at.expected.tolist() == pytest.approx(at.value.tolist(), rel=0.15)
    with pytest.raises(InputError, match="In row 1, 'y' is none of the model's classes"):
        scored(tmp_path, model, rows.assign(y="perhaps"))


def test_three_classes_are_scored(tmp_path):
    model = fitted("three")
    rows = labelled(drawn(600, seed=1), "three")
    values = scored(tmp_path, model, rows, by="age")[1]
    x = rows.drop(columns="y")
    assert values.value[0] == pytest.approx(metrics.log_loss(rows.y, model.predict_proba(x)))
    assert values.groupby("group").rows.first().tolist() == [120] * 5


ALARMS = ["has become worse", "too few.", "predicts too", "have drifted"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["number", "two"])
def test_rows_like_those_of_training_seldom_raise_an_alarm(tmp_path, kind):
    sizes = [20, 60, 200, 2000] * 6
    later = (labelled(drawn(size, seed + 1), kind) for seed, size in enumerate(sizes))
    texts = [scored(tmp_path, fitted(kind), rows)[0] for rows in later]
    assert sum(alarm in said for said in texts for alarm in ALARMS) <= 1


@pytest.mark.parametrize(
    ("change", "alarms"),
    [
        ({"noise": 1.5}, ["has become worse", "too few."]),
        ({"shift": 1.5}, ["has become worse", "too few.", "predicts too"]),
        ({"older": 8}, ["have drifted"]),
    ],
)
def test_each_change_is_named_and_no_other(tmp_path, change, alarms):
    said, _ = scored(tmp_path, fitted("number"), drawn(500, seed=1, **change))
    assert [alarm for alarm in ALARMS if alarm in said] == alarms
    assert ("drifted in 'age' (" in said) == ("older" in change) and "'size'" not in said


def test_the_target_is_read_as_in_training_and_weights_count(tmp_path):
    def written(rows):
        return rows.assign(y=rows.y.map("${:,.2f}".format), w=1 + 3 * (rows.town == "a"))

    study = table_study(tmp_path, written(drawn(300, seed=0)), weights="w")
    model = load_model(study.publish("tables/final_model.parquet"))
    rows = drawn(200, seed=1).round({"y": 2})
    _, table = scored(tmp_path, model, written(rows))
    weights = written(rows).w
    rmse = metrics.root_mean_squared_error(rows.y, model.predict(rows), sample_weight=weights)
    assert table.value[0] == pytest.approx(rmse)
    assert table.expected[0] == pytest.approx(study["scores"].rmse[0])
    with pytest.raises(InputError, match="needs the column 'y'"):
        scored(tmp_path, model, rows.drop(columns="y"))
    with pytest.raises(InputError, match="is an input"):
        score(tmp_path / "model.parquet", tmp_path / "later.csv", None, tmp_path / "later.csv", {})


def test_the_first_releases_model_is_scored_with_no_promise(tmp_path):
    model = load_model(ROOT / "tests/stored/model_format_1.parquet")
    rows = pd.DataFrame({own.name: (own.levels or [1.5, 2.5])[:2] for own in model.saved.columns})
    rows[model.saved.target_columns[0]] = model.predict(rows) + 3
    said, table = scored(tmp_path, model, rows)
    assert table.value[0] == pytest.approx(3) and table.expected.isna().all()
    assert "holds no score from training" in said


def test_rows_of_known_groups_are_held_to_the_promise_for_those(tmp_path):
    def shops(seed, noise):
        rows = drawn(600, seed, noise).assign(shop=[f"s{n % 30}" for n in range(600)])
        return rows.assign(y=rows.y + np.tile(np.random.default_rng(9).normal(0, 4, 30), 20))

    rows = shops(0, noise=1)
    model = RidgeRegressor(effects="curves")
    model.fit(rows.drop(columns=["y", "shop"]), rows.y, groups=rows.shop)
    assert "has not become worse" in scored(tmp_path, model, shops(1, noise=1))[0]
    assert "has become worse" in scored(tmp_path, model, shops(1, noise=2))[0]
    assert "has become worse" not in scored(tmp_path, model, shops(1, 1).assign(shop="new"))[0]


def sites(count, each, seed, noise=1.0):
    rows = drawn(count * each, seed, noise)
    effects = np.random.default_rng(seed + 1000).normal(0, 2.5, count)
    names = [f"site {seed} {number}" for number in range(count)]
    return rows.assign(y=rows.y + effects.repeat(each), site=np.repeat(names, each))


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "curves"])
def test_a_few_new_groups_seldom_raise_an_alarm_and_their_intervals_cover(tmp_path, effects):
    rows = sites(200, 6, seed=0)
    model = RidgeRegressor(effects=effects)
    model.fit(rows.drop(columns=["y", "site"]), rows.y, groups=rows.site)
    large = sites(3000, 2, seed=99)
    bias = np.mean(model.predict(large.drop(columns=["y", "site"])) - large.y)
    found = [scored(tmp_path, model, sites(8, 80, seed)) for seed in range(1, 21)]
    assert sum(alarm in said for said, _ in found for alarm in ALARMS) <= 1
    biases = pd.concat(table[table.measure == "bias"] for _, table in found)
    assert ((biases.lower < bias) & (bias < biases.upper)).sum() >= 17

    said, table = scored(tmp_path, model, sites(20, 30, seed=1, noise=5), by="site")
    assert "has become worse" in said and "too few." in said
    assert table.query("measure == 'rmse'").lower.notna().all()
    assert "lacks the groups 'site'" in scored(tmp_path, model, large.drop(columns="site"))[0]


@pytest.mark.slow
def test_new_levels_a_lost_ranking_and_one_wild_row_are_each_named(tmp_path):
    def stocked(seed, prefix):
        codes = np.random.default_rng(seed).integers(150, size=900)
        return drawn(900, seed).assign(item=[f"{prefix}{code}" for code in codes])

    rows = stocked(0, "old")
    model = RidgeRegressor(effects="curves").fit(rows.drop(columns="y"), rows.y)
    assert "No column has clearly drifted" in scored(tmp_path, model, stocked(1, "old"))[0]
    assert "drifted in 'item' (100%)" in scored(tmp_path, model, stocked(1, "new"))[0]
    rows.loc[7, "y"] = 9999
    assert "row 8 alone makes most of it" in scored(tmp_path, model, rows)[0]
    rows = drawn(600, seed=1).assign(y=["yes", "no", "no", "no", "no", "no"] * 100)
    assert "AUC has fallen" in scored(tmp_path, fitted("two"), rows)[0]


@pytest.mark.slow
def test_a_column_of_whole_groups_drifts_only_beyond_their_chance(tmp_path):
    def with_wealth(count, seed, shift=0.0):
        wealth = np.random.default_rng(seed + 2000).normal(shift, 1, count)
        return sites(count, 30, seed).assign(wealth=wealth.repeat(30))

    rows = with_wealth(100, seed=0)
    model = RidgeRegressor().fit(rows.drop(columns=["y", "site"]), rows.y, groups=rows.site)
    later = (with_wealth(count, seed + 1) for seed, count in enumerate([1, 4, 15, 50] * 4))
    assert sum("have drifted" in scored(tmp_path, model, own)[0] for own in later) <= 1
    assert "drifted in 'wealth' (" in scored(tmp_path, model, with_wealth(50, 1, shift=2))[0]
    rows = with_wealth(15, seed=1)
    assert "drifted in 'age' (" in scored(tmp_path, model, rows.assign(age=rows.age + 8))[0]


def test_spellings_of_one_level_are_one_group(tmp_path):
    rows = drawn(200, seed=1)
    respelt = rows.assign(town=rows.town.mask(rows.index % 9 == 0, rows.town.str.upper()))
    table = scored(tmp_path, fitted("number"), respelt, by="town")[1]
    assert table.groupby("group").rows.first().to_dict() == rows.town.value_counts().to_dict()


def days(first, count, each, seed, shock, memory, **change):
    """Draw rows whose days each have a weather, and a shock that fades at the rate `memory`."""
    random = np.random.default_rng(seed + 3000)
    fresh = random.normal(0, shock * (1 - memory**2) ** 0.5, count + 100)
    shocks = signal.lfilter([1], [1, -memory], fresh)[100:]
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(first + np.arange(count), "D")
    rows = drawn(count * each, seed, **change)
    weather = random.normal(size=count).repeat(each)
    return rows.assign(y=rows.y + shocks.repeat(each), day=dates.repeat(each), weather=weather)


BY_TIME = {"split": "time", "split_column": "day", "keep_time": True}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shock", "memory", "keys"), [(1.5, 0, {}), (1.5, 0, BY_TIME), (1.5, 0.8, BY_TIME), (0, 0, {})]
)
def test_days_that_err_together_seldom_raise_an_alarm(tmp_path, shock, memory, keys):
    study = table_study(tmp_path, days(0, 800, 8, 0, shock, memory), **keys)
    model = load_model(study.publish("tables/final_model.parquet"))

    def said(seed, **change):
        return scored(tmp_path, model, days(800, 30, 60, seed, shock, memory, **change))[0]

    texts = [said(seed) for seed in range(1, 21)]
    assert sum(alarm in text for text in texts for alarm in ALARMS) <= 1
    assert "has become worse" in said(1, noise=3 if shock else 1.25)
    assert "predicts too low" in said(1, shift=4 if shock else 1)
    assert "drifted in 'age' (" in said(1, older=8)


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3])
def test_so_do_a_few_days_with_times_of_day_beside_another_date(tmp_path, count):
    def stamped(rows, seed):
        seconds, ages = np.random.default_rng(seed).integers([[86400], [9000]], size=(2, len(rows)))
        born = pd.Timestamp("1960-01-01") + pd.to_timedelta(ages, "D")
        return rows.assign(day=rows.day + pd.to_timedelta(seconds, "s"), born=born)

    rows = stamped(days(0, 400, 8, 0, 1, 0), 0).drop(columns="weather")
    model = RidgeRegressor().fit(rows.drop(columns="y"), rows.y)
    later = [stamped(days(400, count, 300, seed, 1, 0), seed) for seed in range(1, 21)]
    found = [scored(tmp_path, model, own) for own in later]
    assert sum(any(alarm in said for alarm in ALARMS) for said, _ in found) <= 2
    biases = pd.concat(table[table.measure == "bias"] for _, table in found)
    assert ((biases.lower < 0) & (biases.upper > 0)).sum() >= 17
    assert "has become worse" in scored(tmp_path, model, later[0].assign(y=later[0].y + 9))[0]


def test_a_break_within_the_later_days_is_not_taken_for_their_noise(tmp_path):
    rows = days(0, 200, 8, 0, shock=0, memory=0)
    model = RidgeRegressor().fit(rows.drop(columns="y"), rows.y)
    later = days(200, 7, 100, 1, shock=0, memory=0)
    later.loc[400:, "age"] = 0
    said = scored(tmp_path, model, later)[0]
    assert all(alarm in said for alarm in ALARMS) and "'weather'" not in said
