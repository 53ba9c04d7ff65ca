"""Tables on which a fit can be wrong with confidence, each beside its right result."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

import ridgelab
from helpers import table_study
from ridgelab import RidgeClassifier, RidgeRegressor
from ridgelab.numerics.rows import TEST
from ridgelab.report.summary import summarise

pytestmark = pytest.mark.filterwarnings("ignore:.*predictions have a note")


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture
def fit(tmp_path):
    """Fit a table as `ridgelab fit` does."""

    def study(table, ridge=None, **data):
        config = {"ridge": {"effects": "auto"} | (ridge or {})}
        return table_study(tmp_path, table, config=config, **{"test_fraction": 0.3} | data)

    return study


def normal(random, rows, columns):
    return pd.DataFrame(random.normal(size=(rows, columns)), columns=list("abcdefgh")[:columns])


def predicted(study, rows):
    return ridgelab.load_model(study.publish("tables/final_model.parquet")).predictions(rows)


def covered(found, rows):
    return rows.y.between(found.lower, found.upper)


def rmse(found, rows):
    return np.sqrt(np.mean(np.square(found.prediction - rows.y)))


def said(study, level=("note", "warning")):
    """Return the fields of each note, by its code."""
    notes = pd.concat([study["data_notes"], study["model_notes"]])
    notes = notes[notes.level.isin(np.atleast_1d(level))]
    return dict(zip(notes.code, map(json.loads, notes.fields), strict=True))


def by_time(column):
    return {"split": "time", "split_column": column}


def days(count):
    return pd.DataFrame({"day": pd.date_range("2019-03-01", periods=count)})


# Rows that belong together


@pytest.mark.slow
def test_copies_share_a_fold_and_are_scored_as_new_rows(fit, random):
    table = normal(random, 1100, 6)
    table["y"] = table.a + random.normal(size=1100)
    copied = table[:100].loc[random.permutation(np.arange(100).repeat(4))]
    study = fit(copied)
    assert pd.Series(study.dataset().parts).groupby(copied.index).nunique().eq(1).all()
    found = predicted(study, table[100:])
    assert study["scores"].rmse[0] == pytest.approx(rmse(found, table[100:]), rel=0.2)
    assert covered(found, table[100:]).mean() > 0.9
    assert said(study)["repeated_rows"] == {"copies": 300, "rows": 400}


def test_copies_do_not_choose_the_penalty_of_a_wide_line(random):
    x = random.normal(size=(60, 80))
    y = random.normal(size=60)
    model = RidgeRegressor().fit(x.repeat(3, axis=0), y.repeat(3))
    assert model.scores_.rmse[0] > 0.85 * y.std() and model.lambda_ > 100


def test_rows_that_are_equal_by_chance_are_no_copies(fit, random):
    table = pd.DataFrame(random.integers(3, size=(600, 4)), columns=list("abcd"))
    table["y"] = (random.random(600) < special.expit(table.a - 3)).astype(int)
    assert not fit(table).dataset().units.together


@pytest.mark.slow
def test_an_oversampled_class_is_named_and_scored_honestly(fit, random):
    table = normal(random, 5000, 6)
    table["y"] = (random.random(5000) < special.expit(table.a - 2.7)).astype(int)
    training, fresh = table[:700], table[700:]
    study = fit(pd.concat([training, *[training[training.y == 1]] * 8]))
    fresh_auc = roc_auc_score(fresh.y, predicted(study, fresh).prediction)
    assert study["scores"].auc[0] == pytest.approx(fresh_auc, abs=0.08) and fresh_auc > 0.68
    named = said(study, "warning")["oversampled"]
    assert named["name"] == "1" and named["distinct_share"] == pytest.approx(training.y.mean())


def panel(random, groups=40, size=20):
    """Draw groups whose level also decides how often they are treated, to no effect."""
    codes = np.arange(groups).repeat(size)
    level = random.normal(0, 3, groups)[codes]
    table = normal(random, len(codes), 1).assign(site=[f"s{code}" for code in codes])
    table["treated"] = (random.random(len(codes)) < special.expit(-level)).astype(int)
    return table.assign(y=level + np.sin(2 * table.a) + random.normal(0, 0.5, len(codes)))


def test_a_treatment_is_measured_within_named_groups(fit, random):
    table = panel(random, size=30)
    training, seen = table[table.index % 3 > 0], table[::3]
    study = fit(training, split="group", split_column="site")
    untreated, treated = study["effects"].query("column == 'treated'").effect
    assert abs(treated - untreated) < 0.15

    of_seen_groups = predicted(study, seen)
    assert 0.91 < covered(of_seen_groups, seen).mean() < 0.99
    new = panel(random, groups=400, size=3).drop(columns="site")
    of_new_groups = predicted(study, new)
    assert covered(of_new_groups, new).mean() > 0.88
    assert study["scores"].rmse[0] == pytest.approx(rmse(of_new_groups, new), rel=0.25)


def test_a_line_gives_the_value_within_groups_beside_its_own(fit, random):
    study = fit(panel(random), {"effects": "linear"}, split="group", split_column="site")
    ((name, overall, within),) = said(study, "warning")["differs_within_groups"]["slopes"]
    assert name == "treated" and overall < -2 and abs(within) < 0.25


def test_a_row_that_lacks_its_group_is_kept(fit, random):
    table = panel(random, size=5)
    table.loc[::10, "site"] = None
    assert fit(table, split="group", split_column="site")["scores"].rows[0] == 200


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"id": "site"}], ids=["a predictor", "the ID"])
def test_groups_that_were_not_named_get_both_scores(fit, random, keys):
    table = panel(random).drop(columns="treated")
    table["size"] = random.normal(size=40).repeat(20)  # by which a curve can know each site
    study = fit(table, **keys)
    both = said(study, "warning")["groups_split_at_random"]
    assert both["column"] == "site" and both["other"] > 2 * both["first"]
    assert both["other"] == study["scores"].query("scored_on == 'new_groups'").rmse.iloc[0]


def test_sites_that_do_not_differ_raise_no_alarm(fit, random):
    table = panel(random).assign(y=lambda rows: rows.a + random.normal(size=len(rows)))
    assert not said(fit(table), "warning")


@pytest.mark.slow
def test_effects_within_groups_cover(random):
    inside = []
    for _ in range(25):
        groups = np.arange(240) // 8
        x = (normal(random, 240, 2) + random.normal(size=(30, 2))[groups]) / np.sqrt(2)
        y = 0.4 * x.a + 0.1 * x.b + random.normal(size=30)[groups] + random.normal(size=240)
        effects = RidgeRegressor(effects="auto").fit(x, y, groups=groups).effects_
        for name, slope in (("a", 0.4), ("b", 0.1)):
            rows = effects[effects.column == name]
            truth = slope * (rows.value - x[name].mean())
            inside.append(np.average(truth.between(rows.lower, rows.upper), weights=rows.rows))
    assert np.mean(inside) > 0.9


# Later rows


def test_a_numbered_year_goes_on_rising_and_is_scored_on_later_years(fit, random):
    table = normal(random, 1000, 1).assign(year=np.arange(1995, 2020).repeat(40))
    table["y"] = 2 * (table.year - 1995) + 4 * np.sin(2 * table.a) + random.normal(size=1000)
    training, later = table[:800], table[800:]
    study = fit(training, **by_time("year"))
    assert pd.Series(study.dataset().parts).groupby(training.year).nunique().eq(1).all()
    found = predicted(study, later)
    assert rmse(found, later) < 1.3 and covered(found, later).mean() > 0.92
    headline = study["scores"].iloc[0]
    assert headline.rmse_lower < 1.1 < 1.1 * headline.rmse_upper < 1.6
    assert rmse(predicted(fit(training), later), later) < 1.3  # also if it is not named


@pytest.mark.parametrize("keys", [{}, by_time("day")], ids=["at random", "by time"])
def test_a_series_that_has_levelled_off_stays_level(fit, random, keys):
    table = days(1400).assign(y=np.minimum(np.arange(1400), 450) / 9 + random.normal(size=1400))
    later = table[1050:]
    found = predicted(fit(table[:1050], **keys), later)
    assert np.abs(found.prediction - 50).max() < 4 and covered(found, later).mean() > 0.94
    widths = found.upper - found.lower
    assert widths.iloc[-1] > 1.5 * widths.iloc[0]
    assert found.note[30:].str.contains("forecast").all()


def test_a_rise_that_began_late_goes_on(fit, random):
    table = days(1200).assign(y=np.maximum(np.arange(1200) - 700, 0) / 9 + random.normal(size=1200))
    found = predicted(fit(table[:1050]), table[1050:])
    assert found.prediction.iloc[-1] == pytest.approx(500 / 9, abs=4)


@pytest.mark.slow
def test_one_year_cannot_tell_a_season_from_a_trend(fit, random):
    season = 15 * np.sin(2 * np.pi * np.arange(1460) / 365)
    table = days(1460).assign(y=40 + season + random.normal(0, 2, 1460))
    study = fit(table[:365])
    assert covered(predicted(study, table[365:730]), table[365:730]).mean() > 0.93
    assert said(study, "warning")["season_or_trend"] == {"column": "day", "days": 364}
    assert "season_or_trend" not in said(fit(table[:1095]))


@pytest.mark.slow
def test_intervals_of_a_random_walk_widen_as_its_errors_do(random):
    shares = []
    for _ in range(20):
        table = days(800).assign(y=random.normal(size=800).cumsum() + random.normal(size=800))
        model = RidgeRegressor(effects="auto").fit(table[["day"]][:650], table.y[:650])
        shares.append(covered(model.predict_interval(table[650:]), table[650:]).mean())
    assert np.mean(shares) > 0.9


@pytest.mark.slow
def test_test_rows_that_contradict_the_score_are_said_first(fit, random, tmp_path):
    table = normal(random, 900, 2).assign(train=np.arange(900) < 800)
    table["y"] = table.a + np.where(table.train, 0.3, 2) * random.normal(size=900)
    study = fit(table, split="flag", split_column="train")
    assert (study.dataset().parts == TEST).sum() == 100
    wanted = ["model.html", "tables/scores.parquet", "tables/model_notes.parquet"]
    for path in wanted:
        study.publish(path)
    first = summarise(study.results, wanted, tmp_path / "none").strip().splitlines()[0]
    assert first.startswith("Warning: The test rows contradict the score")
    page = (study.results / "model.html").read_text()
    assert page.index("The test rows contradict") < page.index("How well does it predict?")
    assert "test_rows_disagree" not in said(fit(table.drop(columns="train")))


@pytest.mark.slow
def test_a_weekday_that_training_never_had_gets_a_note(fit, random):
    table = days(400).assign(y=random.normal(size=400))
    is_weekend = table.day.dt.day_of_week > 4
    notes = predicted(fit(table[~is_weekend]), table[:300]).note
    assert notes.str.contains("weekday that no training row had").equals(is_weekend[:300])


# Intervals


@pytest.mark.parametrize("effects", ["linear", "auto"])
@pytest.mark.parametrize("lift", [0, 0.3])
def test_intervals_cover_where_predictions_take_few_values(fit, random, effects, lift):
    table = pd.DataFrame({"arm": random.choice(["A", "B"], 8000)})
    table["y"] = 10 + lift * (table.arm == "B") + random.normal(size=8000)
    found = predicted(fit(table[:2000], {"effects": effects}), table[2000:])
    assert covered(found, table[2000:]).groupby(table.arm).mean().between(0.93, 0.97).all()


def test_intervals_follow_a_column_that_moves_only_the_spread(fit, random):
    table = normal(random, 5000, 2).assign(kind=random.choice(["calm", "wild"], 5000))
    table["y"] = table.a + np.where(table.kind == "wild", 2, 0.4) * random.normal(size=5000)
    found = predicted(fit(table[:1000]), table[1000:])
    assert covered(found, table[1000:]).groupby(table.kind).mean().between(0.92, 0.98).all()


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "auto"])
@pytest.mark.parametrize("share", [0, 0.02, 0.2])
def test_intervals_cover_for_rows_with_gaps(random, effects, share):
    shares = []
    for _ in range(8):
        table = normal(random, 1600, 2)
        table["y"] = 3 * table.a + table.b + random.normal(size=1600)
        x, fresh = table[["a", "b"]][:600].copy(), table[600:]
        x.loc[random.random(600) < share, "a"] = np.nan
        model = RidgeRegressor(effects=effects).fit(x, table.y[:600])
        kinds = (fresh.assign(a=np.nan), fresh)
        shares.append([covered(model.predict_interval(rows), rows).mean() for rows in kinds])
    assert pd.Series(np.mean(shares, axis=0)).between(0.93, 0.98).all()


@pytest.mark.slow
def test_counts_are_never_negative_and_lie_in_their_intervals(fit, random):
    table = normal(random, 3000, 2)
    table["y"] = random.poisson(np.exp(table.a - 0.5))
    for keys, family in (({}, "poisson"), ({"family": "gaussian"}, "gaussian")):
        study = fit(table[:1500], **keys)
        found = predicted(study, table[1500:])
        assert study["diagnosis"].family[0] == family and found.prediction.min() >= 0
        assert (found.prediction.between(found.lower, found.upper) | (found.upper == 0)).all()
        assert covered(found, table[1500:]).mean() > 0.94


def test_the_parts_of_a_prediction_that_is_held_at_0_add_up_to_it(random):
    x = normal(random, 400, 2)
    model = RidgeRegressor(effects="auto").fit(x, (x.a + x.b + random.normal(size=400)).clip(0))
    far = x.assign(b=-2.5)
    assert model.predict(far).min() == 0
    np.testing.assert_allclose(model.explain(far).sum(axis=1), model.predict(far), atol=1e-12)


@pytest.mark.parametrize("options", [{"log_target": True}, {"family": "poisson"}])
@pytest.mark.parametrize("effects", ["linear", "auto"])
def test_a_far_row_gets_finite_numbers(random, options, effects):
    x = normal(random, 200, 2)
    model = RidgeRegressor(effects=effects, **options).fit(x, 1 + random.poisson(np.exp(x.a + 1)))
    found = model.model_.predictions(x[:2].assign(a=[1e9, -1e9]))
    assert np.isfinite(found[["prediction", "lower", "upper"]]).all(axis=None)


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", pytest.param("auto", marks=pytest.mark.slow)])
def test_an_interval_of_collinear_columns_holds_the_true_coefficient(random, effects):
    inside = []
    for _ in range(120):
        x = normal(random, 100, 2).assign(b=lambda rows: 0.98 * rows.a + 0.2 * rows.b)
        y = x.a - 0.5 * x.b + 2 * random.normal(size=100)
        rows = RidgeRegressor(effects=effects).fit(x, y).intervals_.query("model == 'ridge'")
        rows = rows.set_index("feature").loc[["a", "b"]]
        inside.append((rows.lower < [1, -0.5]) & (rows.upper > [1, -0.5]))
    assert (np.mean(inside, axis=0) > 0.9).all()


def test_the_intervals_of_a_wide_line_cover_on_average(random):
    x = random.normal(size=(60, 150))
    slopes = random.normal(size=150) / 3
    rows = RidgeRegressor().fit(x, x @ slopes + random.normal(size=60)).intervals_
    rows = rows.query("model == 'ridge'")[1:]
    assert ((rows.lower < slopes) & (slopes < rows.upper)).mean() > 0.88


@pytest.mark.slow
def test_a_weak_effect_that_is_shrunk_away_keeps_its_interval(random):
    inside = []
    for _ in range(25):
        x = normal(random, 1500, 1).assign(arm=random.choice(["A", "B"], 1500))
        y = np.sin(2 * x.a) + 0.05 * (x.arm == "B") + random.normal(size=1500)
        rows = RidgeRegressor(effects="curves").fit(x, y).effects_.query("level == 'B'").iloc[0]
        inside.append(rows.lower < 0.05 * (x.arm == "A").mean() < rows.upper)
    assert np.mean(inside) > 0.85


# Means


@pytest.mark.slow
@pytest.mark.parametrize("family", ["auto", "gaussian"])
@pytest.mark.parametrize("by", ["level", "range"])
def test_a_mean_holds_where_only_the_spread_differs(fit, random, family, by):
    table = normal(random, 5000, 2).assign(segment=random.choice(["steady", "wild"], 5000))
    is_wild = table.segment == "wild" if by == "level" else table.b > 0
    spread = np.where(is_wild, 1.0, 0.2)
    means = 200 * np.exp(1.2 * table.a)
    table["y"] = means * np.exp(spread * random.normal(size=5000) - spread**2 / 2)
    found = predicted(fit(table, family=family), table)
    ratios = found.prediction.groupby(is_wild).mean() / means.groupby(is_wild).mean()
    assert ratios.between(0.92, 1.08).all()


@pytest.mark.slow
def test_a_small_lognormal_table_gets_its_logarithm(random):
    for _ in range(6):
        x = normal(random, 300, 3)
        y = np.exp(0.8 * x.a - 0.6 * x.b + 0.6 * random.normal(size=300))
        model = RidgeRegressor(effects="auto").fit(x, y)
        assert {"log_chosen", "family_chosen"} & set(model.notes_.code)


@pytest.mark.slow
def test_amounts_of_the_gamma_family_get_it(fit, random):
    table = normal(random, 1500, 3)
    table["y"] = random.gamma(2, np.exp(0.7 * table.a - 0.5 * table.b))
    assert fit(table)["diagnosis"].family[0] == "gamma"


@pytest.mark.slow
def test_0_and_1_are_two_classes_and_a_rare_gap_is_a_feature(fit, random):
    table = normal(random, 4000, 3)
    is_gap = random.random(4000) < 0.03
    table["y"] = 1 * (random.random(4000) < np.where(is_gap, 0.5, special.expit(table.b / 2 - 3)))
    table.loc[is_gap, "a"] = np.nan
    study = fit(table)
    assert study["diagnosis"].family[0] == "binomial" and study["scores"].rows[0] == 4000
    assert predicted(study, table).prediction[is_gap].mean() == pytest.approx(0.5, abs=0.1)


def test_a_slight_but_sure_curve_in_claims_is_taken(random):
    x = normal(random, 40_000, 2)
    y = random.poisson(np.exp(-2.5 + 0.3 * np.cos(2 * x.a)))
    model = RidgeRegressor(family="poisson", effects="auto").fit(x, y)
    ridge, mean = model.scores_.set_index("model").deviance[["ridge", "mean"]]
    assert "curve" in set(model.terms_.kind) and 0.99 < ridge / mean < 0.998


def test_the_baseline_of_even_classes_is_right_as_often_as_guessing(random):
    model = RidgeClassifier().fit(normal(random, 90, 2), np.arange(90) % 3)
    assert model.scores_.set_index("model").accuracy["mean"] == pytest.approx(1 / 3)


# Leaks


LEAKS = {
    "curved": lambda y: (y**2 / 500).round(2),
    "folded": lambda y: np.abs(y - 50),
    "bands": lambda y: pd.qcut(y, 4, labels=["low", "fair", "high", "top"]).astype(str),
}


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "auto"])
@pytest.mark.parametrize("shape", LEAKS)
def test_a_function_of_the_target_is_named(fit, random, effects, shape):
    table = normal(random, 400, 2)
    table["y"] = 50 + 5 * np.sin(2 * table.a) + 5 * random.normal(size=400)
    assert "given_away" not in said(fit(table, {"effects": effects}))
    study = fit(table.assign(tax=LEAKS[shape](table.y)), {"effects": effects})
    assert said(study, "warning")["given_away"] == {"target": "y", "columns": ["tax"]}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", ["number", "level", "gap"])
def test_a_column_that_gives_the_class_away_is_named(random, classes, kind):
    x = normal(random, 300, 2)
    y = random.integers(2 if kind == "gap" else classes, size=300)
    x["outcome"] = {
        "number": y + random.random(300) / 2,
        "level": np.array(["stayed", "left", "moved"])[y],
        "gap": np.where(y, random.normal(size=300), np.nan),
    }[kind]
    notes = RidgeClassifier().fit(x, y).notes_.set_index("code")
    assert json.loads(notes.fields["given_away"])["columns"] == ["outcome"]


# Privacy


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys", [{"id": "email"}, {}, {"split": "group", "split_column": "email"}], ids=str
)
@pytest.mark.parametrize("repeats", [1, 4])
def test_neither_the_page_nor_the_model_holds_a_row_or_an_id(fit, random, keys, repeats):
    table = normal(random, 200, 2).round(9)
    table["email"] = [f"person{row // repeats}@example.org" for row in range(200)]
    table["y"] = np.sin(2 * table.a) + random.normal(0, 0.2, 200) + 5 * (table.index == 17)
    table["y"] += random.normal(0, 0.3, 200)[table.index // repeats]
    study = fit(table, **keys)
    page = study.publish("model.html").read_text()
    saved = ridgelab.load_model(study.publish("tables/final_model.parquet")).saved
    for text in (page, json.dumps(saved.about) + saved.table.to_csv()):
        assert "example.org" not in text
    examples = json.loads(re.search('<script id="examples"[^>]*>(.*?)</script>', page)[1])
    assert examples["rows"] == examples["actual"] == []
    assert examples["inputs"][0]["values"][0] not in set(table.a)
    if repeats > 1 and "id" not in keys:  # the model still knows each person
        assert predicted(study, table).note.eq("").all()


@pytest.mark.slow
def test_rows_and_ids_come_back_on_request_and_the_page_says_so(fit, random):
    table = normal(random, 100, 2).assign(email=[f"p{row}@example.org" for row in range(100)])
    page = fit(table.assign(y=table.a), {"page_rows": True}, id="email").publish("model.html")
    text = page.read_text()
    assert "p7@example.org" in text
    assert text.index("This page holds some rows") < text.index("How well does it predict?")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("customer_id", {}),
        ("code", {}),
        ("name", {"split": "group", "split_column": "name"}),
        ("email", by_time("a") | {"series": "email"}),
    ],
)
def test_other_ids_have_effects_and_stay_behind(fit, random, column, keys):
    people = np.arange(400) // 8
    numbers = 7_100_000 + 137 * np.arange(50)
    spelling = {"code": "MRN{}", "name": "Ann Smith{}", "email": "p{}@example.org"}
    table = normal(random, 400, 1).round(3)
    table[column] = [spelling.get(column, "{}").format(number) for number in numbers[people]]
    table["y"] = (table.a + random.normal(0, 3, 50)[people] + random.normal(size=400)).round(3)
    study = fit(table, **keys)
    saved = ridgelab.load_model(study.publish("tables/final_model.parquet")).saved
    for text in (study.publish("model.html").read_text(), json.dumps(saved.about)):
        assert not [number for number in numbers if re.search(rf"(?<![\d.]){number}\b", text)]
    assert rmse(predicted(study, table), table) < 1.2


# Where these meet each other


@pytest.mark.slow
@pytest.mark.parametrize("bookkeeping", [["row"], ["exported"], ["row", "exported"]], ids=" ".join)
def test_copies_are_found_though_an_export_has_marked_them(fit, random, bookkeeping):
    table = normal(random, 150, 3).round(2)
    table["y"] = np.sin(2 * table.a) + table.b + random.normal(size=150)
    copied = pd.concat([table] * 3, ignore_index=True)
    marks = {"row": np.arange(450), "exported": np.repeat(days(3).day.to_numpy(), 150)}
    study = fit(copied.assign(**{name: marks[name] for name in bookkeeping}))
    assert said(study)["repeated_rows"]["copies"] == 300 and study["scores"].rmse[0] > 0.85


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "columns", "times"), [(40, 3, 13), (25, 40, 3), (100, 400, 3), (40, 5100, 3)]
)
def test_copies_of_noise_predict_nothing_at_any_shape(random, rows, columns, times):
    x, y = random.normal(size=(rows, columns)), random.normal(size=rows)
    model = RidgeRegressor(effects="auto").fit(x.repeat(times, axis=0), y.repeat(times))
    assert model.scores_.r2[0] < 0.2 and "leak" not in set(model.notes_.code)


@pytest.mark.slow
def test_a_list_of_prices_is_no_table_of_copies(random):
    x = pd.DataFrame({"shop": random.choice(list("abcdefghijkl"), 700)})
    x["item"] = random.choice(list("stuvwxyz"), 700)
    y = random.normal(0, 10, 96)[x.groupby(["shop", "item"]).ngroup()]
    assert RidgeRegressor(effects="auto").fit(x, y).scores_.r2[0] > 0.95


def test_a_splitter_that_divides_copies_gets_a_warning(random):
    x, y = random.normal(size=(50, 20)).repeat(3, axis=0), random.normal(size=50).repeat(3)
    notes = RidgeRegressor(cv=KFold(5, shuffle=True, random_state=0)).fit(x, y).notes_
    assert "copies_divided" in set(notes.query("level == 'warning'").code)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0.3, 2])
def test_the_interval_of_a_treatment_of_whole_groups_covers(random, noise):
    inside = []
    for _ in range(12):
        groups = np.arange(240) // 8
        x = normal(random, 240, 1).assign(treated=groups % 2)
        y = 2 * x.treated + x.a + random.normal(0, noise, 30)[groups] + random.normal(size=240)
        model = RidgeRegressor(effects="curves").fit(x, y, groups=groups)
        slope = model.intervals_.set_index("feature").loc["treated"]
        effect = model.effects_.query("column == 'treated' and value == 1").iloc[0]
        inside.append([slope.lower < 2 < slope.upper, effect.lower < 1 < effect.upper])
        assert slope.upper - slope.lower < 3 * (noise + 0.4)
    assert (np.mean(inside, axis=0) > 0.8).all()


def test_groups_that_are_a_column_of_x_are_that_column(random):
    table = panel(random, size=5)
    x = table.drop(columns="y")
    model = RidgeRegressor(effects="curves").fit(x, table.y, groups=x.site.to_numpy())
    assert not any("(groups)" in name for name in model.features_)
    assert np.std(model.predict(x) - table.y) < 0.6


@pytest.mark.slow
def test_a_trend_passes_the_value_that_it_has_just_reached(random):
    x = pd.DataFrame({"year": np.arange(2000, 2010).repeat(30), "a": random.normal(size=300)})
    y = (x.year - 1990 + random.normal(0, 0.2, 300)).round()
    found = RidgeRegressor(effects="auto").fit(x, y).model_.predictions(x[:1].assign(year=2014))
    assert found.prediction[0] == pytest.approx(24, abs=0.3) and found.upper[0] >= 24


@pytest.mark.slow
def test_a_percentage_stays_within_100(random):
    x = normal(random, 700, 2)
    means = special.expit(1.3 * x.a + x.b + 1)
    y = 100 * random.beta(25 * means, 25 * (1 - means))
    found = RidgeRegressor(effects="auto").fit(x, y).model_.predictions(x + 1)
    assert found.prediction.max() <= found.upper.max() <= 100


@pytest.mark.slow
def test_a_ratio_or_a_noisy_copy_of_the_target_is_named(random):
    x = pd.DataFrame({"area": random.uniform(30, 150, 600), "rooms": random.normal(size=600)})
    y = x.area * random.lognormal(1, 0.4, 600) * np.exp(0.2 * x.rooms)

    def named(**leak):
        notes = RidgeRegressor(effects="auto").fit(x.assign(**leak), y).notes_
        notes = notes[notes.code.isin(["given_away", "product_leak"])]
        return [name for fields in notes.fields for name in json.loads(fields)["columns"]]

    assert named() == []
    assert named(per_area=(y / x.area).round(3)) == ["area", "per_area"]
    assert named(invoiced=y * random.normal(1, 0.05, 600)) == ["invoiced"]


def test_a_table_of_nothing_but_numbered_ids_is_fitted(random):
    x = pd.DataFrame({"user_id": random.integers(60, size=900) + 500})
    x["item_id"] = random.integers(40, size=900) + 9000
    y = random.normal(size=560)[x.user_id] + random.normal(size=9040)[x.item_id]
    model = RidgeRegressor(effects="auto").fit(x, y + random.normal(0, 0.3, 900))
    assert np.std(model.predict(x) - y) < 0.2 and "user_id=500" not in model.features_
