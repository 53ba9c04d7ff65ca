"""Several classes, amounts, named classes and proportions."""

import html
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.linear_model import GammaRegressor, LogisticRegression, TweedieRegressor

import ridgelab
from helpers import table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor
from ridgelab.regression import families

TIGHT = {"solver": "newton-cholesky", "tol": 1e-12}
FIT = {"ridge": {"effects": "auto"}}


def features(rows, seed=0, width=4):
    random = np.random.default_rng(seed)
    return random, pd.DataFrame(random.normal(size=(rows, width))).add_prefix("x")


def compound(random, mean, power, dispersion=1.5):
    """Draw Tweedie amounts, as a Poisson number of gamma ones."""
    counts = random.poisson(mean ** (2 - power) / (dispersion * (2 - power)))
    scale = dispersion * (power - 1) * mean ** (power - 1)
    return random.gamma(counts * (2 - power) / (power - 1), scale)


def drawn(family, rows=300, seed=0):
    random, x = features(rows, seed)
    eta = 0.6 * x.x0.values - 0.4 * x.x1.values
    three = (np.c_[eta, -eta, x.x2] + random.gumbel(size=(rows, 3))).argmax(axis=1)
    y = {
        "gaussian": eta + random.normal(size=rows),
        "huber": eta + random.standard_t(3, rows),
        "binomial": np.where(random.random(rows) < expit(eta), "yes", "no"),
        "poisson": random.poisson(np.exp(eta)),
        "gamma": random.gamma(2, np.exp(eta) / 2),
        "tweedie": compound(random, np.exp(eta), 1.5),
        "multinomial": np.array(["ash", "elm", "oak"])[three],
    }[family]
    return x, pd.Series(y, name="y")


def notes_of(study):
    table = study["model_notes"]
    return dict(zip(table.code, map(json.loads, table.fields), strict=True))


@pytest.mark.parametrize("family", ["gamma", "tweedie", "multinomial"])
def test_coefficients_equal_those_of_scikit_learn(family):
    x, y = drawn(family)
    weights = np.random.default_rng(1).uniform(0.5, 3, len(y))
    alpha = 7 / weights.sum()
    ours, peer = {
        "gamma": (RidgeRegressor(family="gamma"), GammaRegressor(alpha=alpha, **TIGHT)),
        "tweedie": (
            RidgeRegressor(family="tweedie", power=1.3),
            TweedieRegressor(power=1.3, link="log", alpha=alpha, **TIGHT),
        ),
        "multinomial": (RidgeClassifier(), LogisticRegression(C=1 / 7, **TIGHT)),
    }[family]
    ours.set_params(lam=7.0, standardize=False).fit(x, y, weights)
    peer.fit(x, y, weights)
    assert ours.coef_ == pytest.approx(peer.coef_, abs=1e-8)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "curves"])
@pytest.mark.parametrize("family", families.NAMES)
def test_the_estimator_and_the_workflow_give_one_model(tmp_path, family, effects):
    x, y = drawn(family)
    config = {"ridge": {"effects": effects}}
    study = table_study(tmp_path, x.assign(y=y), config=config, family=family)
    saved = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    if y.dtype.kind in "fi":
        estimator = RidgeRegressor(family=family, effects=effects)
    else:
        estimator = RidgeClassifier(effects=effects)
    estimator.fit(x, y)
    if effects == "linear":  # the workflow's path is denser, since it is drawn
        chosen = study["lambda_choices"].query("selected")["lambda"].iloc[0]
        assert estimator.lambda_ == pytest.approx(chosen, rel=0.05)
        estimator.set_params(lam=chosen).fit(x, y)
    pd.testing.assert_frame_equal(
        saved.predictions(x[:20]), estimator.model_.predictions(x[:20]), rtol=1e-6
    )
    assert study["scores"].iloc[0].filter(regex="rmse|deviance").dropna().to_dict() == (
        pytest.approx(estimator.scores_.iloc[0].filter(regex="rmse|deviance").dropna().to_dict())
    )


@pytest.mark.slow
def test_three_texts_are_classes_with_probabilities_and_a_confusion_table(tmp_path):
    x, y = drawn("multinomial")
    study = table_study(tmp_path, x.assign(y=y))
    found = ridgelab.load_model(study.publish("tables/final_model.parquet")).predictions(x)
    probabilities = found[["probability_ash", "probability_elm", "probability_oak"]]
    assert probabilities.sum(axis=1).values == pytest.approx(1)
    assert ("probability_" + found.prediction).tolist() == probabilities.idxmax(axis=1).tolist()

    confusion = study["confusion"]
    assert confusion.groupby("actual").rows.sum().to_dict() == y.value_counts().to_dict()
    right = confusion.query("actual == predicted").rows.sum() / len(y)
    assert study["scores"].accuracy[0] == pytest.approx(right)
    assert study["importance"].target.nunique() == 3
    curved = table_study(tmp_path, x.assign(y=y), config={"ridge": {"effects": "curves"}})
    assert curved["effects"].target.nunique() == 3
    assert "oak" in study.publish("model.html").read_text()


def test_leaving_out_one_row_of_several_classes_follows_real_refits():
    x, y = drawn("multinomial", rows=90)
    model = RidgeClassifier(2.0, standardize=False).fit(x, y)
    peer = LogisticRegression(C=0.5, **TIGHT)
    refitted = [peer.fit(x.drop(k), y.drop(k)).predict_proba(x[k : k + 1])[0] for k in x.index]
    assert model.scores_.log_loss[0] == pytest.approx(metrics.log_loss(y, refitted), rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("effects", ["linear", "auto"])
def test_thirty_classes_one_of_which_has_two_rows(effects):
    random, x = features(1500, width=5)
    slopes = random.normal(size=(5, 29))
    y = (x.values @ slopes + random.gumbel(size=(1500, 29))).argmax(axis=1)
    y[:2] = 29
    model = RidgeClassifier(effects=effects).fit(x[:1200], y[:1200])
    with_truth = softmax(x.values[1200:] @ slopes, axis=1)[np.arange(300), y[1200:]]
    loss = metrics.log_loss(y[1200:], model.predict_proba(x[1200:]), labels=model.classes_)
    assert len(model.classes_) == 30
    assert loss < -1.08 * np.log(with_truth).mean()
    assert "rare_classes" in set(model.notes_.code)


@pytest.mark.parametrize("is_nominal", [True, False])
def test_codes_that_look_nominal_get_a_remark_and_ratings_do_not(tmp_path, is_nominal):
    random, x = features(900)
    if is_nominal:
        y = (2 * x.values @ random.normal(size=(4, 9)) + random.gumbel(size=(900, 9))).argmax(1)
    else:
        y = (4 + 1.5 * x.x0 + random.normal(size=900)).round().clip(0, 8)
    text = " ".join(table_study(tmp_path, x.assign(y=y + 1))["model_notes"].text)
    assert ("multinomial" in text) == is_nominal


@pytest.mark.parametrize("power", [1.2, 1.5, 1.75])
def test_the_power_is_found(power):
    random, x = features(3000)
    y = compound(random, np.exp(1 + 0.6 * x.x0.values), power, dispersion=2.5)
    assert RidgeRegressor(family="tweedie").fit(x, y).power_ == pytest.approx(power, abs=0.04)


def test_an_exposure_multiplies_the_amount(tmp_path):
    random, x = features(400)
    years = random.uniform(0.2, 3, 400)
    y = compound(random, years * np.exp(0.5 * x.x0.values), 1.5)
    table = x.assign(y=y, years=years)
    study = table_study(tmp_path, table, family="tweedie", power=1.4, exposure="years")
    alpha = study["lambda_choices"].query("selected").sklearn_alpha.item()
    scale = study["features"].scale.values
    peer = TweedieRegressor(power=1.4, link="log", alpha=alpha, **TIGHT)
    peer.fit(x / scale, y / years, years**0.6)
    expected = np.append(peer.intercept_, peer.coef_ / scale)
    assert study["final_model"].ridge.values == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("family", "bad", "cause"), [("gamma", 0, "tweedie allows zeros"), ("tweedie", -1, "negative")]
)
def test_a_target_outside_the_family_is_refused(family, bad, cause):
    x, y = drawn("gamma")
    y[7] = bad
    with pytest.raises(InputError, match=cause):
        RidgeRegressor(family=family).fit(x, y)


@pytest.mark.parametrize("family", ["gaussian", "tweedie"])
def test_fit_takes_a_family_only_where_it_gains(tmp_path, family):
    random, x = features(1500)
    eta = 0.8 * x.x0.values - 0.6 * x.x1.values
    y = compound(random, np.exp(eta), 1.5) if family == "tweedie" else eta + random.random(1500)
    study = table_study(tmp_path, x.assign(y=y), config=FIT)
    assert study["diagnosis"].family[0] == family
    assert notes_of(study).get("family_chosen", {}).get("family", "gaussian") == family
    assert set(study["scores"].measure) == {"rmse"}


@pytest.mark.slow
def test_the_positive_class_can_be_named(tmp_path):
    x, y = drawn("binomial")
    slopes = {}
    for positive in ("yes", "no"):
        study = table_study(tmp_path, x.assign(y=y), positive=positive)
        slopes[positive] = study["final_model"].ridge.values
        assert f"is {positive!r}" in html.unescape(study.publish("model.html").read_text())
    assert slopes["yes"][1] > 0
    assert slopes["no"] == pytest.approx(-slopes["yes"], abs=1e-7)
    with pytest.raises(InputError, match=r"'maybe'.*'no'"):
        table_study(tmp_path, x.assign(y=y), positive="maybe")["final_model"]


def test_proportions_with_trials_fit_as_the_trials_one_by_one(tmp_path):
    random, x = features(60)
    trials = random.integers(1, 30, 60)
    wins = random.binomial(trials, expit(0.7 * x.x0))
    config = {"ridge": {"select": 3}}
    table = x.assign(y=wins / trials, n=trials)
    study = table_study(tmp_path, table, config=config, trials="n", standardize=False)

    outcomes = np.concatenate([np.arange(n) < k for n, k in zip(trials, wins, strict=True)])
    singly = RidgeClassifier(3.0, standardize=False).fit(x.loc[x.index.repeat(trials)], outcomes)
    expected = np.append(singly.intercept_, singly.coef_)
    assert study["final_model"].ridge.values == pytest.approx(expected, abs=1e-8)
    errors = [
        table.query("model == 'least_squares'").standard_error.values
        for table in (study["intervals"], singly.intervals_)
    ]
    assert errors[0] == pytest.approx(errors[1], rel=0.3)
