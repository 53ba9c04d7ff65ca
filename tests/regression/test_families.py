"""Logistic and Poisson ridge: the fit, its λ, its scores and its refusals."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import oracles
import ridgelab
from helpers import SHARED, coefficients_at, needs_shared, table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor
from ridgelab.report.answers import answers

REAL = SHARED / "data" / "real"
each_family = pytest.mark.parametrize("family", ["binomial", "poisson"])


def frame_of(x, y, **more):
    return pd.DataFrame(x).add_prefix("x").assign(y=y, **more)


def notes(study):
    return " ".join(study["model_notes"].text)


@each_family
def test_weights_equal_those_of_scikit_learn_at_the_penalty_that_is_printed(tmp_path, family):
    x, y = oracles.random_outcome(family, 150, 5, 1)
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y))
    study = table_study(tmp_path, frame_of(x, y, w=weights), family=family, weights="w")
    chosen, scale = (
        study["lambda_choices"].query("selected").iloc[0],
        study["features"].scale.values,
    )
    tight = {"solver": "newton-cholesky", "tol": 1e-13}
    peer = (
        LogisticRegression(C=chosen.sklearn_c, **tight)
        if family == "binomial"
        else PoissonRegressor(alpha=chosen.sklearn_alpha, **tight)
    ).fit(x / scale, y, weights)
    expected = np.append(peer.intercept_, peer.coef_ / scale)
    assert study["final_model"].ridge.values == pytest.approx(expected, abs=1e-8)
    assert chosen.glmnet_lambda == pytest.approx(chosen["lambda"] / weights.sum())


@each_family
@pytest.mark.parametrize("shape", [(80, 4), (25, 60)])
def test_exposure_and_unpenalised_columns_on_tall_and_wide_tables(tmp_path, family, shape):
    x, y = oracles.random_outcome(family, *shape, 2)
    time = np.random.default_rng(0).uniform(0.2, 4, len(y))
    role = {"exposure": "t"} if family == "poisson" else {"drop": ["t"]}
    config = {"ridge": {"unpenalized": ["x1"], "lambdas": [3]}}
    study = table_study(
        tmp_path, frame_of(x, y, t=time), config=config, family=family, standardize=False, **role
    )
    lambdas = np.where(np.arange(shape[1]) == 1, 0, 3)
    expected = oracles.glm(family, x, y, lambdas, offsets=np.log(time) * (family == "poisson"))
    assert coefficients_at(study, 3).values == pytest.approx(expected, abs=1e-8)


@pytest.mark.slow
def test_a_table_of_over_5000_features_is_fitted_through_its_rows():
    x, y = oracles.random_outcome("binomial", 30, 5200, 3)
    model = RidgeClassifier(50.0, standardize=False).fit(x, y)
    gradient = x.T @ (model.predict_proba(x)[:, 1] - y) + 50 * model.coef_.ravel()
    assert np.abs(gradient).max() < 1e-8 < np.abs(model.coef_).max()


@pytest.mark.slow
@each_family
def test_approximate_leave_one_out_follows_real_refits(tmp_path, family):
    x, y = oracles.random_outcome(family, 120, 8, 4)
    config = {"ridge": {"lambdas": [0.3, 3, 30]}}
    study = table_study(tmp_path, frame_of(x, y), config=config, family=family, standardize=False)

    def refitted(lam):
        rests = (oracles.glm(family, np.delete(x, k, 0), np.delete(y, k), lam) for k in range(120))
        eta = np.array([w[0] + row @ w[1:] for w, row in zip(rests, x, strict=True)])
        return oracles.deviance(family, eta, y).mean()

    fits = study["ridge_fits"]
    expected = list(map(refitted, fits["lambda"]))
    assert fits.loo_deviance.values == pytest.approx(expected, rel=0.01)
    assert (fits.train_deviance < 0.97 * fits.loo_deviance).all()
    chosen = study["lambda_choices"].set_index("criterion")["lambda"]
    assert refitted(chosen.loo) <= 1.001 * min(expected) and chosen.kfold < chosen.kfold_1se


@pytest.mark.parametrize(
    ("split", "reason"), [("group", "in groups"), ("time", "time order"), ("random", "leverage")]
)
def test_k_fold_stands_in_where_leaving_out_one_row_cannot_be_trusted(tmp_path, split, reason):
    x, y = oracles.random_outcome("poisson", 60, 3, 5)
    keys = {"split": split, "split_column": "k"}
    if split == "random":
        x = np.random.default_rng(1).normal(size=(60, 35))
        y, keys = np.random.default_rng(2).poisson(np.exp(4 + x.sum(axis=1) / 6)), {"drop": ["k"]}
    study = table_study(tmp_path, frame_of(x, y, k=np.arange(60) // 4), family="poisson", **keys)
    assert study["lambda_choices"].query("selected").criterion.item() == "kfold"
    assert reason in notes(study) and "loo" not in set(study["scores"].scored_on)


@each_family
@pytest.mark.parametrize("errors", ["classical", "robust"])
def test_standard_errors_are_those_of_the_information_or_the_sandwich(tmp_path, family, errors):
    x, y = oracles.random_outcome(family, 200, 3, 6)
    config = {"ridge": {"errors": errors}}
    found = table_study(tmp_path, frame_of(x, y), config=config, family=family)["intervals"]
    full, w = np.column_stack([np.ones(200), x]), oracles.glm(family, x, y, 0)
    mean = np.exp(full @ w) if family == "poisson" else expit(full @ w)
    inverse = np.linalg.inv(full.T * (mean if family == "poisson" else mean * (1 - mean)) @ full)
    if errors == "robust":
        inverse = inverse @ (full.T * (y - mean) ** 2 @ full) @ inverse
    plain = found.query("model == 'least_squares'")
    assert plain.standard_error.values == pytest.approx(np.sqrt(inverse.diagonal()), rel=1e-7)
    assert plain.upper.values == pytest.approx(w + 1.959964 * plain.standard_error.values)


@pytest.mark.slow
def test_scores_and_the_diagnosis_suit_the_logistic_loss(tmp_path):
    x, y = oracles.random_outcome("binomial", 150, 4, 7)
    study = table_study(tmp_path, frame_of(x, np.where(y, "yes", "no")), standardize=False)
    rows, ridge = study["residuals"], study["scores"].iloc[0]
    assert rows.actual.tolist() == y.tolist()
    assert ridge.log_loss == pytest.approx(metrics.log_loss(y, rows.predicted))
    assert ridge.brier == pytest.approx(metrics.brier_score_loss(y, rows.predicted))
    fitted = np.column_stack([np.ones(150), x]) @ study["model"].ridge.values
    chance = expit(fitted)
    # Rows are ranked without the step that the intercept takes when each is left out.
    drift = (chance - y) / (chance * (1 - chance)).sum() / (1 - rows.leverage)
    logits = (np.log(rows.predicted / (1 - rows.predicted)) - drift).values[:, None]
    assert ridge.auc == pytest.approx(metrics.roc_auc_score(y, logits))
    assert ridge.calibration_slope == pytest.approx(oracles.glm("binomial", logits, y, 0)[1], 1e-4)
    hessian = np.cov(x.T, aweights=chance * (1 - chance))
    assert study["diagnosis"].cond_gram.item() == pytest.approx(np.linalg.cond(hessian))
    said = " ".join(" ".join(each) for each in answers(study.tables_of("ridge")).values())
    assert f"C = {1 / study['diagnosis'].selected_lambda.item():.4g} in scikit-learn" in said


def test_counts_are_predicted_with_their_exposure_and_intervals_that_cover(tmp_path):
    random = np.random.default_rng(8)
    x, time = random.normal(size=(4000, 2)), random.uniform(1, 9, 4000)
    mean = time * np.exp(1.5 + x @ [0.4, -0.2])
    table = frame_of(x, random.negative_binomial(mean / 3, 1 / 4), t=time)
    study = table_study(tmp_path, table[:1000], family="poisson", exposure="t")
    assert study["scores"].dispersion[0] == pytest.approx(4, rel=0.15)
    assert "times as much as its family expects" in notes(study)
    model, new = ridgelab.load_model(study.publish("tables/final_model.parquet")), table[1000:]
    found = model.predictions(new)
    assert found.prediction.values == pytest.approx(mean[1000:], rel=0.15)
    assert (found.rate * time[1000:]).values == pytest.approx(found.prediction.values)
    assert 0.93 < new.y.between(found.lower.values, found.upper.values).mean() < 0.98
    assert "per unit of t" in model.predictions(new.drop(columns="t")).note.iloc[0]


@pytest.mark.parametrize(
    ("values", "family", "remark"),
    [
        (("no", "Yes"), "binomial", ""),
        ((False, True), "binomial", ""),
        ((0, 1), "gaussian", "--family binomial"),
    ],
)
def test_the_target_settles_the_family(tmp_path, values, family, remark):
    x, y = oracles.random_outcome("binomial", 60, 2, 9)
    study = table_study(tmp_path, frame_of(x, [values[int(each)] for each in y]))
    assert study["diagnosis"].family.item() == family and remark in notes(study)
    assert np.corrcoef(study["residuals"].predicted, y)[0, 1] > 0.2


X = np.random.default_rng(10).normal(size=(40, 2))


@pytest.mark.parametrize(
    ("y", "keys", "message"),
    [
        (["a"] * 40, {}, "has one class, 'a'"),
        (["a", "b", "c", "a"] * 10, {"family": "binomial"}, "has 3 classes"),
        ([0, 1, 2, 1] * 10, {"family": "binomial"}, "has 3 classes"),
        ([2, -1] * 20, {"family": "poisson"}, "holds -1 in row 2"),
        ([0] * 40, {"family": "poisson"}, "Every value in 'y' is 0"),
        ([1, 2] * 20, {"family": "poisson", "exposure": "t"}, "exposure must be above zero"),
        ([1, 2] * 20, {"exposure": "t"}, "poisson"),
        ([1, 2] * 20, {"family": "poisson", "transform": "log"}, "transform"),
    ],
)
def test_a_target_that_does_not_suit_its_family_is_refused(tmp_path, y, keys, message):
    with pytest.raises(InputError, match=message):
        table_study(tmp_path, frame_of(X, y, t=np.arange(40) % 7), **keys)["final_model"]


@pytest.mark.parametrize(
    ("signal", "named"), [(X[:, 1], "by 'x1'"), (X.sum(axis=1), "a combination, mostly of")]
)
def test_separation_is_named_and_gives_a_finite_fit_or_an_error(tmp_path, signal, named):
    study = table_study(tmp_path, frame_of(X, signal > 0))
    assert named in notes(study) and np.isfinite(study["final_model"].ridge).all()
    assert np.isfinite(study["intervals"][["estimate", "lower", "upper"]]).all(axis=None)
    with pytest.raises(InputError, match=named):
        table_study(tmp_path, frame_of(X, signal > 0), config={"ridge": {"select": 0}})["model"]


def test_a_fold_with_no_positive_row_is_named(tmp_path):
    study = table_study(tmp_path, frame_of(X, ["yes"] * 3 + ["no"] * 37))
    assert "folds have no row" not in notes(study)  # leave-one-out has no folds
    study = table_study(
        tmp_path, frame_of(X, ["yes"] * 3 + ["no"] * 37), config={"ridge": {"select": "kfold"}}
    )
    assert "folds have no row with 'yes'" in notes(study)
    assert np.isfinite(study["lambda_path"].kfold_deviance).all()


@each_family
def test_far_rows_do_not_overflow(family):
    x, y = oracles.random_outcome(family, 60, 2, 11)
    x[0] *= 3000
    model = RidgeClassifier() if family == "binomial" else RidgeRegressor(family="poisson")
    found = model.fit(x, y).model_.predictions(x * 1e6)
    assert np.isfinite(found[["prediction", "lower", "upper"]]).all(axis=None)


@pytest.mark.slow
@parametrize_with_checks([RidgeClassifier(), RidgeRegressor(family="poisson")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@needs_shared
def test_the_public_tables_give_their_known_answers(tmp_path):
    train, new = (pd.read_csv(REAL / f"cancer_{part}.csv") for part in ("train", "new"))
    model = RidgeClassifier().fit(train.drop(columns="benign"), train.benign)
    chances = model.predict_proba(new.drop(columns="benign"))
    assert metrics.log_loss(new.benign, chances) < 1.05 * 0.0762
    config = {"ridge": {"lambdas": [0.1, 1, 10]}}
    every = table_study(
        tmp_path, pd.concat([train, new]), config=config, target="benign", family="binomial"
    )
    expected = [0.22764, 0.15182, 0.18409]
    assert every["ridge_fits"].loo_deviance.values == pytest.approx(expected, abs=1e-5)
    keys = {"target": "Claims", "exposure": "Holders", "categorical": ["District"]}
    claims = table_study(tmp_path, REAL / "claims.csv", family="poisson", **keys)
    assert claims["ridge_fits"].deviance[0] == pytest.approx(51.4200, abs=5e-5)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_level_of_one_class_leaves_lambda_and_the_coefficients_moderate(tmp_path, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"x": random.normal(size=60), "g": list("abc") * 20})
    y = np.where(table.g == "b", random.random(60) < 0.5, table.g == "c")
    tables = table_study(tmp_path, table.assign(y=y), test_fraction=0.3).tables_of("ridge")
    assert tables["final_model"].ridge.abs().max() < 30
    assert "separated" in " ".join(tables["model_notes"].text)
