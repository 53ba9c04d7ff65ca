"""Very many levels, free text and sparse matrices."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from scipy.special import expit
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss

import ridgelab
from helpers import table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor
from ridgelab.reading.source import identify
from ridgelab.regression import families
from ridgelab.regression.families.huber import Huber
from ridgelab.regression.predict import predict_files

pytestmark = pytest.mark.filterwarnings("ignore:.*predictions have a note")

FIT = {"ridge": {"effects": "auto"}}


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr("ridgelab.numerics.rows.MOST_MADE_DENSE", 0)


def matrix(rows, width, density, seed=0):
    random = np.random.default_rng(seed)
    x = sparse.random_array((rows, width), density=density, format="csr", rng=random)
    return random, x, x @ random.normal(size=width)


def target(family, random, eta):
    three = (np.c_[eta, -eta, 0 * eta] + random.gumbel(size=(len(eta), 3))).argmax(axis=1)
    return {
        "gaussian": eta + random.normal(size=len(eta)),
        "huber": eta + random.standard_t(3, len(eta)),
        "binomial": random.random(len(eta)) < expit(eta),
        "poisson": random.poisson(np.exp(eta)),
        "gamma": random.gamma(2, np.exp(eta) / 2),
        "tweedie": random.gamma(random.poisson(np.exp(eta / 2)), np.exp(eta / 2)),
        "multinomial": three,
    }[family]


def estimator(family, **options):
    if family in ("binomial", "multinomial"):
        return RidgeClassifier(**options)
    return RidgeRegressor(family=family, power=1.5 if family == "tweedie" else "auto", **options)


def crossed(rows, shops, items, seed=0):
    """Shops vary by 1, items by 0.5 and rows by 1."""
    random = np.random.default_rng(seed)
    shop = random.integers(shops, size=rows)
    item = random.integers(items, size=rows)
    by_shop = random.normal(size=shops)
    eta = by_shop[shop] + random.normal(size=items)[item] / 2
    x = pd.DataFrame({"shop": [f"s{k}" for k in shop], "item": [f"i{k}" for k in item]})
    return random, x, eta, by_shop


@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"standardize": False}])
@pytest.mark.parametrize("family", families.NAMES)
def test_the_iterative_fit_equals_the_direct_one(always_sparse, family, options, monkeypatch):
    # Like Tweedie's power, the scale is held fixed, so that both minimise one loss.
    monkeypatch.setattr(Huber, "estimated", lambda family, *_: family)
    random, x, eta = matrix(300, 40, 0.1)
    y = target(family, random, eta / 2)
    weights = random.uniform(0.5, 2, 300)
    ours, direct = (
        estimator(family, lam=3.0, unpenalized=[1], **options).fit(rows, y, weights)
        for rows in (x, x.toarray())
    )
    assert "iterative" in set(ours.notes_.code) - set(direct.notes_.code)
    assert ours.coef_ == pytest.approx(direct.coef_, abs=1e-7)
    assert ours.intercept_ == pytest.approx(direct.intercept_, abs=1e-7)
    assert ours.predict(x) == pytest.approx(direct.predict(x.toarray()), abs=1e-6)
    assert ours.importance_.importance.values == pytest.approx(
        direct.importance_.importance.values, abs=1e-6
    )


@pytest.mark.slow
def test_its_lambda_its_df_and_its_errors_follow_the_exact_ones(always_sparse):
    random, x, eta = matrix(1500, 300, 0.03)
    y = np.c_[eta, -eta] + random.normal(size=(1500, 2))
    ours = RidgeRegressor().fit(x, y)
    direct = RidgeRegressor("kfold").fit(x.toarray(), y)
    assert ours.lambda_ == pytest.approx(direct.lambda_, rel=0.3)

    ours = RidgeRegressor(200.0).fit(x, y[:, 0])
    direct = RidgeRegressor(200.0).fit(x.toarray(), y[:, 0])
    assert ours.terms_.df.sum() == pytest.approx(direct.terms_.df.sum(), rel=0.01)
    exact = direct.intervals_.query("model == 'ridge'").standard_error
    assert (ours.intervals_.standard_error / exact).mean() == pytest.approx(1, abs=0.04)


@pytest.mark.slow
def test_the_variances_of_crossed_levels_are_those_of_the_restricted_likelihood():
    random, x, eta, _ = crossed(3000, 310, 330)
    y = eta + random.normal(size=len(x))
    found = RidgeRegressor(effects="auto").fit(x, y).terms_.set_index("term")["lambda"]

    dummies = [pd.get_dummies(x[name]).to_numpy(float) for name in x]
    z = np.column_stack([np.ones(len(y)), *dummies])
    gram = z.T @ z

    def criterion(logs):
        penalty = np.exp(np.repeat(logs, [each.shape[1] for each in dummies]))
        hessian = gram + np.diag(np.append(0, penalty))
        rest = y @ y - y @ z @ np.linalg.solve(hessian, z.T @ y)
        return (len(y) - 1) * np.log(rest) + np.linalg.slogdet(hessian)[1] - np.log(penalty).sum()

    best = optimize.minimize(criterion, [0, 1], tol=1e-2, options={"eps": 1e-4})
    assert found[list(x)].values == pytest.approx(np.exp(best.x), rel=0.05)


@pytest.mark.slow
def test_levels_have_effects_that_cover_and_scores_that_hold():
    random, x, eta, by_shop = crossed(16_000, 1200, 400)
    x["price"] = random.uniform(-2, 2, len(x))
    y = eta + x.price**2 + random.normal(size=len(x))
    model = RidgeRegressor(effects="auto").fit(x[:8000], y[:8000])

    found = model.model_.predictions(x[8000:])
    fresh = np.sqrt(np.mean((found.prediction - y[8000:]) ** 2))
    assert fresh < 1.15
    assert model.scores_.rmse[0] == pytest.approx(fresh, rel=0.03)
    assert y[8000:].between(found.lower, found.upper).mean() == pytest.approx(0.95, abs=0.012)

    shops = model.effects_.query("column == 'shop'")
    true = by_shop[shops.level.str[1:].astype(int)]
    true -= np.average(true, weights=shops.rows)
    assert ((shops.lower < true) & (true < shops.upper)).mean() == pytest.approx(0.95, abs=0.025)
    assert shops.set_index("level").rows.to_dict() == x.shop[:8000].value_counts().to_dict()
    assert model.explain(x[:9]).sum(axis=1).values == pytest.approx(model.predict(x[:9]))


@pytest.mark.slow
@pytest.mark.parametrize("family", sorted(set(families.NAMES) - {"gaussian"}))
def test_every_family_gains_from_the_levels(family):
    random, x, eta, _ = crossed(8000, 350, 5)
    y = target(family, random, eta)
    scores = estimator(family, effects="auto").fit(x, y).scores_
    scores = scores.query("scored_on != 'new_groups'").set_index("model").deviance
    assert scores.ridge < 0.9 * scores["mean"]


@pytest.mark.parametrize("kind", ["codes", "smooth", "noise"])
def test_whole_numbers_become_levels_only_where_they_are_codes(kind):
    random = np.random.default_rng(0)
    number = random.integers(400, size=4000)
    effect = {
        "codes": random.normal(size=400)[number],
        "smooth": np.sin(number / 8),
        "noise": 0,
    }[kind]
    x = pd.DataFrame({"postcode": 10_000 + 7 * number})
    model = RidgeRegressor(effects="auto").fit(x, effect + random.normal(size=4000))
    assert ("many_levels" in set(model.terms_.kind)) == (kind == "codes")
    assert model.scores_.rmse[0] < 1.1


def reviews(rows, joiner, words):
    random = np.random.default_rng(0)
    drawn = random.choice(words, (rows, 8))
    eta = 3 * (drawn == words[0]).any(axis=1) - 3 * (drawn == words[1]).any(axis=1)
    return pd.DataFrame(
        {
            "id": [f"{random.integers(2**60):x}-{row}" for row in range(rows)],
            "review": [joiner.join(each) for each in drawn],
            "y": np.where(random.random(rows) < expit(eta), "yes", "no"),
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("joiner", "words"),
    [
        (" ", ["good", "bad", *(f"{a}{b}" for a in "klmnp" for b in "aeiou")]),
        ("", list("好坏的一是不了人我在有他这中大来上国个到说们为子和你地")),
    ],
    ids=["spaced", "unspaced"],
)
def test_free_text_is_found_and_its_words_predict(tmp_path, joiner, words):
    table = reviews(2000, joiner, words)
    table.loc[[3, 1700], "review"] = None
    study = table_study(tmp_path, table[:1500], config=FIT)
    columns = study["columns"].set_index("column")
    assert (columns.role["id"], columns.kind["review"]) == ("left out", "text")
    assert study["scores"].rows[0] == 1500

    effects = study["effects"].set_index("level").effect
    assert (effects.idxmax(), effects.idxmin()) == (words[0], words[1])
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    assert log_loss(table.y[1500:], model.predict(table[1500:])) < 0.57
    assert "hold words from the data" in study.publish("model.html").read_text()


@pytest.mark.parametrize("other", ["number", "category"])
def test_free_text_is_fitted_beside_another_column(other):
    table = reviews(900, " ", ["good", "bad", *"abcdefghij"])
    random = np.random.default_rng(1)
    size = random.integers(2, size=900)
    x = table[["review"]].assign(size=size + random.random(900) / 9)
    if other == "category":
        x["size"] = np.where(size, "large", "small")
    y = 3 * size + 2 * x.review.str.contains("good") + random.normal(size=900) / 2
    model = RidgeRegressor(effects="auto").fit(x[:600], y[:600])
    assert np.std(model.predict(x[600:]) - y[600:]) < 0.75


@pytest.mark.slow
def test_text_can_be_named_under_linear_effects(tmp_path):
    table = reviews(400, " ", ["good", "bad", *"abcdefghij"])
    study = table_study(tmp_path, table, text=["review"])
    assert study["lambda_choices"].query("selected").criterion.item() == "kfold"
    assert study["final_model"].set_index("feature").ridge.idxmax() == "review:good"
    assert "Not measured" in study.publish("model.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"split": "group"}, {"split": "time"}])
def test_the_workflow_fits_levels_in_shards_and_repeats_exactly(tmp_path, keys):
    random, table, eta, _ = crossed(3000, 400, 8)
    table["y"] = np.exp(eta / 2 + random.normal(size=3000) / 4)
    table.loc[::15, "shop"] = None
    if keys:
        table["k"] = np.arange(3000) // 30
        keys = keys | {"split_column": "k"}
    (tmp_path / "in").mkdir()
    for start in (0, 1500):
        table[start : start + 1500].to_csv(tmp_path / f"in/{start:04}.csv", index=False)
    first, second = (
        table_study(tmp_path / name, tmp_path / "in", config=FIT, test_fraction=0.2, **keys)
        for name in "ab"
    )
    pd.testing.assert_frame_equal(first["final_model"], second["final_model"], check_exact=True)
    assert first["scores"].r2[0] > 0.4
    assert len(first.tables_of("ridge")) > 15
    assert "conjugate gradients" in first.publish("model.html").read_text()


@pytest.mark.slow
def test_a_sparse_matrix_is_never_made_dense():
    random, x, eta = matrix(8000, 20_000, 0.0005)
    y = eta + random.normal(size=8000)
    tracemalloc.start()
    model = RidgeRegressor(2.0, standardize=False).fit(x, y)
    predicted = model.predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.15 * 8 * x.shape[0] * x.shape[1]
    assert predicted == pytest.approx(Ridge(2.0, tol=1e-12).fit(x, y).predict(x), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("name", ["heart_scale", "zero.svm", "t.npz"])
def test_the_command_reads_sparse_files(tmp_path, request, name, is_large):
    if is_large:
        request.getfixturevalue("always_sparse")
    random, x, eta = matrix(200, 1100 if is_large else 12, 0.2)
    x = sparse.csr_array((x.data, x.indices.astype("i4"), x.indptr.astype("i4")))
    y = eta + random.normal(size=200)

    def saved(path, rows):
        if name.endswith(".npz"):
            sparse.save_npz(path, rows)
            np.savez(path, **{**np.load(path), "y": y[: rows.shape[0]]})
        else:
            dump_svmlight_file(rows, y[: rows.shape[0]], str(path), zero_based="zero" in name)
        return path

    config = {"ridge": {"select": 2}}
    keys = {"standardize": False, "intercept": True}
    study = table_study(tmp_path, saved(tmp_path / name, x), config=config, **keys)
    peer = Ridge(2).fit(x.toarray(), y)
    assert study["final_model"].ridge.values[1:] == pytest.approx(peer.coef_, abs=1e-7)
    assert study.publish("model.html").stat().st_size

    # New rows may end before the model's last column, and never use its first.
    new = x[:30].toarray() * (np.arange(x.shape[1]) % 11 > 0)
    new[:, 9:] = 0
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    source = identify(saved(tmp_path / f"new_{name}", sparse.csr_array(new[:, :9])))
    found, _ = predict_files(model.saved, [source], {}, None)
    assert found.prediction.values == pytest.approx(peer.predict(new), abs=1e-6)


@pytest.mark.slow
def test_a_table_with_over_5000_rows_and_over_5000_dummies_is_fitted(tmp_path, monkeypatch):
    monkeypatch.setattr("ridgelab.design.preparation.NARROW", 50)
    random, table, eta, _ = crossed(600, 40, 30)
    table["y"] = eta + random.normal(size=600)
    config = {"ridge": {"select": 2}}
    study = table_study(tmp_path, table, config=config)
    ours = study["final_model"].ridge.values
    assert "iterative" in set(study["model_notes"].code)

    monkeypatch.undo()
    (tmp_path / "direct").mkdir()
    direct = table_study(tmp_path / "direct", table, config=config)["final_model"].ridge.values
    assert ours == pytest.approx(direct, abs=1e-8)


def test_what_cannot_be_fitted_is_refused_by_its_cause(always_sparse, monkeypatch):
    _, x, y = matrix(200, 60, 0.2)
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        RidgeRegressor().fit(sparse.csr_array((200, 10**9)), y)
    with_gap = x.copy()
    with_gap.data[0] = np.nan
    with pytest.raises(InputError, match="holds nan in row 1 "):
        RidgeRegressor().fit(with_gap, y)
    monkeypatch.setattr("ridgelab.regression.backends.inverse.MAX_ITERATIONS", 2)
    with pytest.raises(InputError, match="did not converge"):
        RidgeRegressor(0.1).fit(x, y)


def test_a_number_that_is_only_constant_within_groups_is_no_code():
    random = np.random.default_rng(0)
    shops = random.integers(150, size=3000)
    x = pd.DataFrame({"size": random.permutation(900)[shops], "a": random.normal(size=3000)})
    y = 2 * random.normal(size=150)[shops] + x.a + random.normal(size=3000)
    by_rows, by_shops = (
        set(RidgeRegressor(effects="curves", cv=3).fit(x, y, groups=groups).terms_.kind)
        for groups in (None, shops)
    )
    assert "many_levels" in by_rows - by_shops


def test_words_beside_curves_need_a_penalty():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(list("abcdefgh"), 6)) for _ in range(25)]
    x = pd.DataFrame({"s": texts, "a": random.normal(size=25)})
    with pytest.raises(InputError, match="no single fit without a penalty"):
        RidgeRegressor(0.0, effects="curves", data={"text": ["s"]}).fit(x, random.normal(size=25))
