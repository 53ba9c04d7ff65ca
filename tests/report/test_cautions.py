"""A warning or a verdict on the scores is given only where it is true, and matters."""

import numpy as np
import pandas as pd
import pytest

from helpers import table_study
from ridgelab.errors import warning
from ridgelab.report import verdict
from ridgelab.report.answers import answers
from ridgelab.report.cautions import cautions, warnings_of

UNKNOWN = (np.nan, np.nan)
CLEARLY_WORSE = (9.0, (7.0, 9.0))


def scores_of(plain=(1.0, UNKNOWN), mean=CLEARLY_WORSE, measure="rmse"):
    """Ridge scores 1. Each other model has its score, and the interval of that less ridge's."""
    excess = "excess" if measure == "rmse" else "deviance_excess"
    models = {"ridge": (1.0, (0.0, 0.0)), "least_squares": plain, "mean": mean}
    rows = [
        {"model": model, measure: score, f"{excess}_lower": lower, f"{excess}_upper": upper}
        for model, (score, (lower, upper)) in models.items()
    ]
    return pd.DataFrame(rows).assign(scored_on="loo", rows=100, measure=measure)


def codes(tables):
    return warnings_of(tables).code.tolist()


@pytest.mark.parametrize(
    ("plain", "measure", "judgement"),
    [
        ((1.00002, (1e-5, 3e-5)), "rmse", "which is the same"),
        ((0.99998, (-3e-5, -1e-5)), "deviance", "which is the same"),
        ((0.995, (-0.006, -0.004)), "rmse", "which is too close to matter"),
        ((0.985, (-0.02, -0.01)), "deviance", "which is too close to matter"),
        ((0.985, (-0.02, -0.01)), "rmse", "which is better beyond noise"),
        ((0.97, (-0.04, -0.02)), "deviance", "which is better beyond noise"),
        ((1.1, (0.05, 0.15)), "rmse", "which is worse beyond noise"),
        ((1.005, (-0.1, 0.1)), "rmse", "and the difference is noise"),
        ((0.9, (-0.3, 0.1)), "rmse", "which is better, but the difference is noise"),
        ((0.9, UNKNOWN), "rmse", "which is better"),
        ((1.1, UNKNOWN), "rmse", "which is worse"),
    ],
)
def test_a_difference_must_matter_and_be_beyond_noise(plain, measure, judgement):
    scores = scores_of(plain=plain, measure=measure)
    assert next(verdict.compared(scores)).endswith(f", {judgement}.")
    is_beaten = judgement == "which is better beyond noise"
    assert codes({"scores": scores}) == (["ridge_is_beaten"] if is_beaten else [])


@pytest.mark.parametrize(
    ("mean", "expected"),
    [
        ((1.00002, (1e-5, 3e-5)), ["nothing_predicts"]),
        ((1.0003, (2e-4, 4e-4)), ["nothing_predicts"]),
        ((0.998, (-0.003, -0.001)), ["nothing_predicts"]),
        ((1.004, (-0.01, 0.02)), ["nothing_predicts"]),
        ((1.004, (0.003, 0.005)), ["slight_gain"]),
        ((1.1, (-0.01, 0.2)), ["doubtful_gain"]),
        ((1.1, (0.01, 0.2)), []),
        ((0.8, (-0.3, -0.1)), ["ridge_is_beaten"]),
        ((0.8, UNKNOWN), ["no_gain_on_the_mean"]),
        ((1.1, UNKNOWN), []),
    ],
)
def test_ridge_is_set_against_the_mean(mean, expected):
    assert codes({"scores": scores_of(mean=mean)}) == expected


def test_with_no_interval_nothing_is_said_of_noise():
    scores = scores_of(plain=(0.9, UNKNOWN), mean=(0.95, UNKNOWN))
    missing = dict.fromkeys(["rmse_lower", "rmse_upper", "r2_lower", "r2_upper"], np.nan)
    scores = scores.assign(r2=0.1, level=0.95, **{"lambda": 1.0}, **missing)
    said = [*verdict.of_scores(scores), verdict.in_brief(scores), *cautions({"scores": scores})]
    assert not [word for word in ("noise", "interval", "n/a") if word in " ".join(said)]


def test_a_score_that_one_row_makes_is_not_held_against_the_model():
    beaten = scores_of(plain=(0.5, (-0.6, -0.4)), mean=(0.9, (-0.3, 0.1)))
    note = warning("one_row_makes_the_score", target="a")
    notes = pd.DataFrame(
        {"level": [note.level], "text": "", "code": note.code, "fields": '{"target": "a"}'}
    )
    assert codes({"scores": beaten, "model_notes": notes}) == [note.code]

    both = pd.concat([beaten.assign(target="a"), beaten.assign(target="b")])
    said = cautions({"scores": both, "model_notes": notes})[1:]
    assert len(said) == 2 and all("for 'b'" in text for text in said)

    columns = ["lambda", "level", "r2", "rmse_lower", "rmse_upper", "r2_lower", "r2_upper"]
    whole = beaten.assign(**dict.fromkeys(columns, 0.5))
    (sentences,) = answers({"scores": whole, "model_notes": notes}).values()
    assert sentences[1:] == ["Least squares scores 0.5.", "Predicting the mean scores 0.9."]


@pytest.mark.parametrize("classes", [False, True])
def test_on_pure_noise_one_warning_says_that_nothing_predicts(tmp_path, classes):
    random = np.random.default_rng(3)
    y = random.normal(size=200)
    x = random.normal(size=(200, 4))
    target = np.sign(y) if classes else y
    centred = target - target.mean()
    x -= np.outer(centred, centred @ x) / (centred @ centred)  # not even a chance correlation
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.where(y > 0, "yes", "no") if classes else y)
    study = table_study(tmp_path, frame)
    tables = {name: study[name] for name in ("scores", "lambda_choices", "model_notes")}
    assert verdict.selected_of(tables["lambda_choices"]).at_edge
    assert set(codes(tables)) - {"other_criteria_at_edge"} == {"nothing_predicts"}
    assert "beyond noise" not in list(verdict.compared(tables["scores"]))[-1]


def test_an_exact_fit_has_only_the_warning_of_a_leak(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=list("abc"))
    study = table_study(tmp_path, frame.assign(y=frame.a + frame.b))
    tables = {name: study[name] for name in ("scores", "lambda_choices", "data_notes")}
    assert set(codes(tables)) - {"other_criteria_at_edge"} == {"leak"}
    assert next(verdict.compared(tables["scores"])).endswith("both fit exactly.")


def test_the_largest_lambda_is_known_beside_unpenalised_columns(tmp_path):
    x = np.arange(6.0)
    frame = pd.DataFrame({"free": [1, 1, 2, 2, 1, 1], "x": x, "y": [1, -1, 3, 3, -1, 1]})
    study = table_study(tmp_path, frame, config={"ridge": {"unpenalized": ["free"]}})
    said = cautions({name: study[name] for name in ("lambda_choices", "features")})
    assert "no penalised feature helps" in said[0]
