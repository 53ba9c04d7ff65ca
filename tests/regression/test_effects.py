"""Curves, levels and pairs: what they recover, what they claim, and where they work."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import ridgelab
from helpers import dense_rows, table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor
from ridgelab.regression.newton import FREE, Blocks, PenaltyTuner, minimize
from ridgelab.regression.search import row_sample

SHOPS = dict(zip("pqrstuvw", [1, -1, 0.5, -0.5, 0, 0, 0.3, -0.3], strict=True))


def drawn(random, rows, pair=0.0, signal=1.0):
    """Return a table, and the true linear predictor. The columns idle and tag play no part."""
    x = pd.DataFrame(random.normal(size=(rows, 4)), columns=["line", "u", "v", "idle"])
    x["wave"] = random.uniform(0, 1, rows)
    x["shop"] = random.choice(list(SHOPS), rows)
    x["tag"] = random.choice(list("abcdef"), rows)
    main = np.sin(6 * x.wave) + x.line / 2 + x.shop.map(SHOPS)
    return x, (signal * main + pair * np.tanh(x.u) * np.tanh(x.v)).to_numpy()


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def paired():
    random = np.random.default_rng(1)
    x, eta = drawn(random, 1500, pair=2)
    y = eta + random.normal(size=1500) / 2
    return x, y, RidgeRegressor(effects="auto").fit(x, y)


def chosen(model):
    return model.notes_.query("code == 'effects_chosen'").fields.item()


def test_penalties_agree_with_a_direct_maximisation_of_the_restricted_likelihood(random):
    owners = np.repeat([FREE, 0, 1, 2], [1, 8, 5, 12])
    x = np.column_stack([np.ones(120), random.normal(size=(120, 25))])
    y = x @ (random.normal(size=26) * np.array([1, 0.3, 0.1, 1])[owners]) + random.normal(size=120)

    def minus_twice_the_log(logs):
        covariance = np.eye(120) + x[:, 1:] / np.exp(logs)[owners[1:]] @ x[:, 1:].T
        inverse = np.linalg.inv(covariance)
        residuals = y - inverse.sum(axis=0) @ y / inverse.sum()
        spread = 119 * np.log(residuals @ inverse @ residuals)
        return spread + np.linalg.slogdet(covariance)[1] + np.log(inverse.sum())

    direct = optimize.minimize(minus_twice_the_log, np.zeros(3), method="Nelder-Mead", tol=1e-9)
    rows = dense_rows("gaussian", x, y, intercept=0)
    blocks = Blocks(owners, kinds=np.arange(3))  # with one block of each kind, the prior is idle
    tuner = PenaltyTuner(rows, blocks, bounds=(1e-9, 1e9), max_rounds=2000, tolerance=1e-12)
    found = minimize(rows, blocks.spread(np.ones(3)), tuner=tuner).inverse.penalty
    np.testing.assert_allclose(found, blocks.spread(np.exp(direct.x)), rtol=1e-4)


def test_auto_finds_the_curve_the_levels_and_the_pair_and_nothing_else(paired):
    _, _, model = paired
    df = model.terms_.groupby("columns").df.sum()
    assert [name for name in df.index if "×" in name] == ["u × v"]
    assert df["wave"] > 5 and df["shop"] > 6 and df["idle"] < 1.5 and df["tag"] < 2.5
    assert set(model.importance_.column[:4]) == {"wave", "u × v", "shop", "line"}
    assert model.importance_.set_index("column").importance["line"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("draws", [8, pytest.param(60, marks=pytest.mark.slow)])
def test_intervals_of_curves_levels_and_pairs_cover_the_truth(random, draws):
    covered = []
    for _ in range(draws):
        x, eta = drawn(random, 600, pair=2)
        model = RidgeRegressor(effects="pairs").fit(x, eta + random.normal(size=600) / 2)
        found = dict(iter(model.effects_.query("rows > 0").groupby("column")))
        truths = {
            "wave": np.sin(6 * found["wave"].value) - np.sin(6 * x.wave).mean(),
            "shop": found["shop"].level.map(SHOPS) - x.shop.map(SHOPS).mean(),
            "u × v": 2 * np.tanh(found["u × v"].value) * np.tanh(found["u × v"].value_2),
        }
        covered.append(
            [truth.between(found[n].lower, found[n].upper).mean() for n, truth in truths.items()]
        )
    print(np.mean(covered, axis=0))
    assert (np.mean(covered, axis=0) > [0.9, 0.88, 0.8]).all()


@pytest.mark.slow
@pytest.mark.parametrize("draws", [6, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("signal", [0, 1])
def test_scores_and_intervals_hold_on_fresh_rows(random, signal, draws):
    found = []
    for _ in range(draws):
        (x, eta), (new, truth) = (drawn(random, n, signal, signal) for n in (400, 2000))
        noise, fresh = random.normal(size=400), truth + random.normal(size=2000)
        model = RidgeRegressor(effects="pairs").fit(x, eta + noise)
        rows = model.model_.predictions(new)
        # Each is set against the noise that its own rows happen to have.
        claimed = model.scores_.rmse[0] / noise.std()
        true = np.std(fresh - rows.prediction) / np.std(fresh - truth)
        found.append((claimed / true, np.mean((rows.lower < fresh) & (fresh < rows.upper))))
    ratio, covered = np.mean(found, axis=0)
    print(ratio, covered)
    assert ratio == pytest.approx(1, abs=0.02) and 0.93 < covered < 0.97


@pytest.mark.slow
@pytest.mark.parametrize("slope", [0, 1])
def test_auto_keeps_the_line_where_it_is_right(random, slope):
    x = pd.DataFrame(random.normal(size=(500, 5)))
    y = slope * x.sum(axis=1) + random.normal(size=500)
    model, line = (RidgeRegressor(effects=each).fit(x, y) for each in ("auto", "linear"))
    assert '"chosen": "line"' in chosen(model)
    np.testing.assert_allclose(model.coef_, line.coef_, rtol=1e-7)
    assert "try_curves" not in set(line.notes_.code)
    assert np.abs(model.predict(x * 1e6)).max() < 100


def test_a_linear_fit_says_when_curves_would_help(paired):
    x, y, _ = paired
    (text,) = RidgeRegressor().fit(x, y).notes_.query("code == 'try_curves'").text
    assert "'wave'" in text and "effects='auto'" in text


@pytest.mark.slow
def test_the_log_is_taken_where_it_predicts_better_and_not_if_refused(random):
    x, eta = drawn(random, 800)
    y = np.exp(eta + random.normal(size=800) / 10)
    model = RidgeRegressor(effects="auto").fit(x, y)
    assert "log_chosen" in set(model.notes_.code)
    np.testing.assert_allclose(np.exp(model.explain(x).sum(axis=1)), model.predict(x))
    plain = RidgeRegressor(effects="auto", data={"transform": "none"}).fit(x, y)
    assert "log_chosen" not in set(plain.notes_.code)
    assert model.scores_.rmse[0] < plain.scores_.rmse[0]


def test_parts_add_up_and_their_deviations_are_the_importances(paired):
    x, _, model = paired
    parts = model.explain(x)
    assert list(parts) == ["(intercept)", *x]
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(x))
    importance = model.importance_.set_index("column").importance
    np.testing.assert_allclose(parts[["wave", "shop"]].std(ddof=0), importance[["wave", "shop"]])
    levels = model.effects_.query("column == 'shop'").set_index("level")
    np.testing.assert_allclose(parts.shop, x.shop.map(levels.effect))
    assert levels.rows.to_dict() == x.shop.value_counts().to_dict()


def test_a_line_has_terms_importances_and_parts_too(sales):
    x = sales.drop(columns="y")
    model = RidgeRegressor(unpenalized=["price"]).fit(x, sales.y)
    parts = model.explain(x)
    np.testing.assert_allclose(parts.sum(axis=1), model.predict(x))
    importance = model.importance_.set_index("column").importance
    np.testing.assert_allclose(parts[importance.index].std(ddof=0), importance)
    assert model.terms_.df.sum() == pytest.approx(model._tables.choices.query("selected").df.item())
    assert model.terms_["lambda"].tolist() == [0] + [model.lambda_] * 3


def test_a_value_beyond_the_range_is_held_with_a_note_and_a_new_level_is_average(paired):
    x, _, model = paired
    rows = x.iloc[[0, 0, 0]].assign(line=[x.line.max(), 1e9, 0], shop=["p", "p", "new"])
    found = model.model_.predictions(rows)
    assert found.prediction.iloc[1] == pytest.approx(found.prediction.iloc[0])
    assert found.note.iloc[0] == "" and "outside the training range" in found.note.iloc[1]
    assert abs(model.explain(rows).shop.iloc[2]) < 0.1


def test_a_dates_trend_goes_on_and_its_season_repeats(random):
    days = pd.date_range("2015-01-01", "2022-12-31")
    years = (days - days[0]).days / 365.25
    truth = (2 * years + 3 * np.sin(2 * np.pi * years) + (days.day_of_week == 6)).to_numpy()
    x, past = pd.DataFrame({"day": days}), days < "2021"
    model = RidgeRegressor(effects="auto").fit(x[past], (truth + random.normal(size=len(x)))[past])
    assert np.abs(model.predict(x[~past]) - truth[~past]).mean() < 0.3
    assert set(model.effects_.part) == {"trend", "day of year", "weekday"}


def test_the_user_keeps_a_column_linear_names_a_pair_and_frees_a_term(paired):
    x, y, _ = paired
    options = {"linear": ["wave"], "pairs": [["idle", "tag"]], "unpenalized": ["line", "shop"]}
    terms = RidgeRegressor(effects="auto", **options).fit(x, y).terms_.set_index("columns")
    assert terms.loc["wave"].kind == "slope"
    assert [name for name in terms.index if "×" in name] == ["idle × tag"]
    assert terms.loc[["line", "shop"], ["lambda", "df"]].values.tolist() == [[0, 1], [0, 7]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effects": "trees"}, "effects must be"),
        ({"effects": "auto", "linear": ["wav"]}, "linear: .*'wave'"),
        ({"effects": "auto", "pairs": [["u", "u"]]}, "two columns"),
        ({"effects": "auto", "pairs": ["u", "v"]}, "list of pairs"),
        ({"pairs": [["u", "v"]]}, "needs effects"),
    ],
)
def test_bad_settings_name_their_cause(paired, options, message):
    with pytest.raises(InputError, match=message):
        RidgeRegressor(**options).fit(*paired[:2])


def test_a_saved_model_is_one_file_that_predicts_alike(tmp_path, paired):
    x, _, model = paired
    model.save(tmp_path / "model.parquet")
    loaded = ridgelab.load_model(tmp_path / "model.parquet")
    gappy = x.mask(np.arange(x.size).reshape(x.shape) % 11 == 0)
    pd.testing.assert_frame_equal(loaded.predictions(gappy), model.model_.predictions(gappy))
    assert loaded.predictions(gappy).prediction.notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("rows", ["plain", "weights", "groups"])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_every_family_beats_its_line_with_weights_and_groups(random, family, rows):
    (x, eta), (new, truth) = (drawn(random, 1500, pair=2) for _ in range(2))
    y, link, estimator = {
        "gaussian": (eta + random.normal(size=1500), lambda mean: mean, RidgeRegressor()),
        "binomial": (random.random(1500) < expit(eta), logit, RidgeClassifier()),
        "poisson": (random.poisson(np.exp(eta)), np.log, RidgeRegressor(family="poisson")),
    }[family]
    more = {
        "plain": {},
        "weights": {"sample_weight": random.uniform(500, 2000, 1500)},
        "groups": {"groups": np.arange(1500) // 10},
    }[rows]
    errors = [
        np.std(
            link(clone(estimator).set_params(effects=each).fit(x, y, **more).model_.predict(new))
            - truth
        )
        for each in ("auto", "linear")
    ]
    assert errors[0] < 0.6 * errors[1]


def test_a_probabilitys_interval_covers_the_true_one(random):
    x, eta = drawn(random, 2000)
    model = RidgeClassifier(effects="curves").fit(x, random.random(2000) < expit(eta))
    bounds = model.predict_interval(x)
    assert pd.Series(expit(eta)).between(bounds.lower, bounds.upper).mean() > 0.9


def test_groups_are_not_learnt_by_heart(random):
    groups = np.arange(1200) // 30
    x = pd.DataFrame(random.normal(size=(40, 3))[groups])
    y = random.normal(size=40)[groups] + random.normal(size=1200) / 5
    model = RidgeRegressor(effects="curves").fit(x, y, groups=groups)
    assert model.scores_.r2[0] < 0.15


@pytest.mark.slow
def test_several_targets_each_get_their_own_shape(random):
    x, eta = drawn(random, 800)
    truth = np.column_stack([eta, 1000 * np.abs(x.u)])
    model = RidgeRegressor(effects="auto").fit(x, truth + [0.3, 300] * random.normal(size=(800, 2)))
    assert (np.std(model.predict(x) - truth, axis=0) < [0.12, 120]).all()
    np.testing.assert_allclose(model.explain(x)["y2"].sum(axis=1), model.predict(x)[:, 1])


@pytest.mark.slow
def test_it_works_inside_scikit_learns_tools(paired):
    assert cross_val_score(RidgeRegressor(effects="auto"), *paired[:2], cv=2).min() > 0.75


@pytest.mark.slow
@pytest.mark.parametrize("most_rows", [50_000, 500])
def test_the_workflow_gives_the_estimators_model_from_a_file_and_from_shards(
    tmp_path, monkeypatch, paired, most_rows
):
    monkeypatch.setattr(row_sample, "MOST_ROWS", most_rows)
    x, y, _ = paired
    expected = RidgeRegressor(effects="auto").fit(x, y)
    x.assign(y=y).to_parquet(tmp_path / "table.parquet", row_group_size=400)
    for shard_mb in (400, 0.02):
        config = {"ridge": {"effects": "auto"}}
        study = table_study(tmp_path, tmp_path / "table.parquet", config=config, shard_mb=shard_mb)
        for name in ("terms", "importance", "effects", "scores"):
            found = getattr(expected, f"{name}_")
            pd.testing.assert_frame_equal(study[name], found, rtol=1e-4, atol=1e-6, obj=name)
    assert "wave" in set(study["variance_proportions"].feature)
    assert not study["features"].feature.str.contains(r"\[").any()


@pytest.mark.slow
def test_a_table_of_401_columns_gets_the_few_curves_that_it_has(random):
    x = pd.DataFrame(random.normal(size=(3000, 401))).add_prefix("x")
    truth = np.sin(2 * x.x7) + np.cos(2 * x.x400) + x.x3
    y = truth + 0.3 * random.normal(size=3000)
    model = RidgeRegressor(effects="auto").fit(x[:1000], y[:1000])
    assert np.std(model.predict(x[1000:]) - truth[1000:]) < 0.25  # a line leaves about 1
    curves = model.terms_.query("kind == 'curve' and df > 2")
    assert set(curves.term) == {"x7 (curve)", "x400 (curve)"}
    assert model.scores_.rmse[0] == pytest.approx(np.std(model.predict(x[1000:]) - y[1000:]), 0.2)


@pytest.mark.slow
def test_a_table_too_wide_for_curves_gets_a_warning(random):
    x = random.normal(size=(40, 1001))
    notes = RidgeRegressor(effects="auto").fit(x, x[:, 0]).notes_.set_index("code")
    assert notes.level["only_the_line"] == "warning"


@pytest.mark.slow
def test_the_widest_categories_are_sparse_where_they_are_many_and_predict_alike(random):
    sizes = {"a": 250, "b": 240, "c": 150, "d": 10}
    codes = pd.DataFrame({name: random.integers(size, size=4000) for name, size in sizes.items()})
    y = sum(random.normal(size=size)[codes[name]] for name, size in sizes.items())
    y += random.normal(size=4000)
    x = "level " + codes.astype(str)
    by_cost = RidgeRegressor(effects="curves").fit(x, y)
    dense = RidgeRegressor(effects="curves", data={"categorical": ["a"]}).fit(x, y)
    assert by_cost.terms_.query("kind == 'many_levels'").term.tolist() == ["a"]
    assert set(dense.terms_.kind) == {"levels"}
    assert np.std(by_cost.predict(x) - dense.predict(x)) < 0.05


@pytest.mark.slow
def test_many_flags_leave_a_number_its_finer_curve(random):
    x = pd.DataFrame(random.integers(2, size=(2000, 52))).add_prefix("f")
    x["x"] = random.random(2000)
    y = np.sin(60 * x.x) + x.f0 + 0.2 * random.normal(size=2000)
    assert RidgeRegressor(effects="curves").fit(x, y).scores_.rmse[0] < 0.23


@pytest.mark.slow
@pytest.mark.parametrize("pairs", ["auto", [["x", "c0"]]])
def test_a_category_that_is_sparse_for_its_cost_still_joins_a_pair(tmp_path, random, pairs):
    codes = pd.DataFrame(random.integers(48, size=(4000, 13))).add_prefix("c")
    table = ("level " + codes.astype(str)).assign(x=random.uniform(-1, 1, 4000))
    signal = random.normal(size=48)[codes.c1] + np.where(codes.c0 % 2, table.x, -table.x)
    table["y"] = signal + 0.3 * random.normal(size=4000)
    study = table_study(tmp_path, table, config={"ridge": {"effects": "pairs", "pairs": pairs}})
    assert {"many_levels", "pair"} <= set(study["terms"].kind)
    assert study["scores"].rmse[0] < 0.4  # without the pair it is 0.65
    assert len(study["effects"].query("column == 'c0'")) == 48
    assert study["effects"].query("column_1 == 'c0' or column_2 == 'c0'").effect.std() > 0.4
    assert study.publish("model.html").stat().st_size


@pytest.mark.slow
def test_a_series_with_sparse_levels_is_scored_on_its_latest_rows(random):
    x = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1500)})
    x["shop"] = [f"shop {code}" for code in random.integers(350, size=1500)]
    y = random.normal(size=1500).cumsum()
    scores = RidgeRegressor(effects="curves").fit(x, y).scores_.query("model == 'ridge'")
    assert scores.query("scored_on == 'latest'").rmse.item() > 2 * scores.rmse.iloc[0]
