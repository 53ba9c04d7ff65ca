import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Ridge

import oracles
from helpers import coefficients_at, table_study
from ridgelab import InputError
from ridgelab.numerics.rows import TEST

NUMERIC = {"drop": ["region", "promo"], "test_fraction": 0.25}


def parts_of(study):
    return study.dataset().parts


def test_scaling_and_weights_come_from_the_training_rows(tmp_path, sales):
    sales["w"] = np.linspace(0.5, 3, 40)
    study = table_study(tmp_path, sales, weights="w", **NUMERIC)
    train, test = sales[parts_of(study) != TEST], sales[parts_of(study) == TEST]
    columns = ["price", "ads"]
    scale = np.sqrt(np.cov(train[columns].T, aweights=train.w, ddof=0).diagonal())
    model = Ridge(2).fit(train[columns] / scale, train.y, train.w)
    np.testing.assert_allclose(coefficients_at(study, 2), [model.intercept_, *model.coef_ / scale])
    error = np.average(np.square(model.predict(test[columns] / scale) - test.y), weights=test.w)
    assert len(test) == 10
    assert study["ridge_fits"].set_index("lambda").test_mse[2] == pytest.approx(error)


def test_test_rows_play_no_part_in_the_selected_lambda(tmp_path, sales):
    study = table_study(tmp_path, sales, test_fraction=0.25)
    before, tested = (
        study["lambda_choices"].set_index("criterion")["lambda"],
        parts_of(study) == TEST,
    )
    sales.loc[tested, ["ads", "y", "region"]] = [1e9, -7.0, "a new place"]
    changed = table_study(tmp_path, sales, test_fraction=0.25)
    after = changed["lambda_choices"].set_index("criterion")["lambda"]
    assert before.index[before != after].tolist() == ["test_mse"]
    assert (
        "average effect for 'a new place'" in changed["columns"].set_index("column").what["region"]
    )


def test_groups_stay_together_in_the_split_and_in_the_folds(tmp_path, sales):
    sales["shop"] = [f"shop {k % 10}" for k in range(40)]
    parts = parts_of(
        table_study(tmp_path, sales, split="group", split_column="shop", test_fraction=0.3, folds=3)
    )
    assert pd.Series(parts).groupby(sales.shop).nunique().eq(1).all()
    by_shop = {"split": "group", "split_column": "shop"}
    choices = table_study(tmp_path, sales, **by_shop)["lambda_choices"]
    assert choices.criterion[choices.selected].tolist() == ["kfold"]
    by_gcv = {"ridge": {"select": "gcv"}}
    advised = table_study(tmp_path, sales, config=by_gcv, **by_shop)["data_notes"]
    assert "ridge.select to kfold" in advised.text.iloc[-1]
    assert (parts == TEST).sum() == 12 and set(parts) == {TEST, 0, 1, 2}


def test_the_latest_rows_are_tested_and_folds_follow_time(tmp_path, sales):
    days = np.random.default_rng(0).permutation(40) // 2
    sales["day"] = (pd.Timestamp("2026-01-20") + pd.to_timedelta(days, "D")).astype(str)
    parts = parts_of(
        table_study(tmp_path, sales, split="time", split_column="day", folds=3, **NUMERIC)
    )
    np.testing.assert_array_equal(parts, np.where(days >= 15, TEST, days // 5))
    sales["day"] = "01/02/2026"
    with pytest.raises(InputError, match=r"'01/02/2026'.*data\.date_format"):
        parts_of(table_study(tmp_path, sales, split="time", split_column="day"))


def test_a_flag_that_might_mark_the_test_rows_is_not_guessed(tmp_path, sales):
    sales["is_test"] = np.arange(40) < 8
    with pytest.raises(InputError, match=r"data\.train_flag"):
        parts_of(table_study(tmp_path, sales, split="flag", split_column="is_test"))
    study = table_study(tmp_path, sales, split="flag", split_column="is_test", train_flag=False)
    np.testing.assert_array_equal(parts_of(study) == TEST, sales.is_test)


def test_without_test_rows_or_truth_those_columns_are_null(tmp_path, sales):
    study = table_study(tmp_path, sales.head(8), **{"drop": ["region", "promo"]})
    assert study["ridge_fits"][["test_mse", "error_norm"]].isna().all(axis=None)
    assert "error_norm" not in set(study["lambda_choices"].criterion)
    assert len(set(parts_of(study))) == 8


def test_the_glmnet_lambda_solves_glmnets_problem(tmp_path, sales):
    choice = (
        table_study(tmp_path, sales, drop=["region", "promo"])["lambda_choices"]
        .query("selected")
        .iloc[0]
    )
    x = sales[["price", "ads"]].to_numpy()
    x, y, spread = x / x.std(axis=0), sales.y.to_numpy(), sales.y.std(ddof=0)
    # glmnet standardises y and its λ with it, then minimises RSS/2n + λ‖w‖²/2.
    theirs = ElasticNet(choice.glmnet_lambda / spread, l1_ratio=1e-9, tol=1e-9).fit(x, y / spread)
    np.testing.assert_allclose(
        theirs.coef_ * spread, oracles.ridge(x, y, choice["lambda"])[1], rtol=1e-6
    )


def test_no_other_tools_lambda_fits_scaling_without_centring(tmp_path, sales):
    choices = table_study(tmp_path, sales, intercept=False)["lambda_choices"]
    assert choices[["sklearn_alpha", "glmnet_lambda"]].isna().all(axis=None)
