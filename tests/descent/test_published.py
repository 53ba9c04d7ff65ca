"""Published results on public data, which is read where it lies."""

import json

import numpy as np
import pandas as pd
import pytest

from helpers import SHARED, coefficients_at, needs_shared, table_study
from ridgelab.cli.predict import predict

pytestmark = needs_shared
DATA = SHARED / "data"
NIST = [
    "norris",
    "pontius",
    "noint1",
    "noint2",
    "filip",
    "longley",
    *(f"wampler{k}" for k in range(1, 6)),
]


def published(name):
    return json.loads((DATA / "published.json").read_text())[name]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("name", NIST)
def test_nist_certified_digits(tmp_path, name, standardize):
    known = published(f"nist_{name}")
    frame = pd.read_csv(DATA / known["file"], dtype=str).astype(float)
    for power in range(2, (known["polynomial_degree"] or 1) + 1):
        frame[f"x^{power}"] = frame.x**power
    study = table_study(
        tmp_path,
        frame,
        config={"ridge": {"lambdas": [0]}},
        intercept=known["intercept"],
        standardize=standardize,
    )
    digits = 11 if name == "longley" else 6.5
    np.testing.assert_allclose(
        coefficients_at(study, 0), np.array(known["coef"], float), rtol=10**-digits
    )
    errors = study["intervals"].query("model == 'least_squares'").standard_error
    certified = np.array(known["coef_sd"], float)  # which are 0 for an exact polynomial
    np.testing.assert_allclose(
        errors, certified, rtol=10**-digits, atol=1e-8 * (not certified.any())
    )


def test_prostate(tmp_path):
    known, frame = published("prostate"), pd.read_csv(DATA / "prostate.csv")
    predictors = frame.columns[1:9]
    frame[predictors] = (frame[predictors] - frame[predictors].mean()) / frame[predictors].std()
    lam = known["ridge"]["derived"]["lam"]
    options = {"target": "lpsa", "drop": ["id"], "split": "flag", "split_column": "train"}
    study = table_study(
        tmp_path, frame, config={"ridge": {"lambdas": [0, lam]}}, standardize=False, **options
    )
    np.testing.assert_allclose(coefficients_at(study, 0), known["ls"]["coef"], atol=5e-4)
    # The book does not re-centre for ridge, which moves its slopes by up to 0.0021.
    np.testing.assert_allclose(
        coefficients_at(study, lam)[1:], known["ridge"]["coef"][1:], atol=0.0026
    )
    np.testing.assert_allclose(study["ridge_fits"].test_mse, [0.521, 0.492], atol=2.5e-3)


def test_mass_on_longley(tmp_path):
    known = published("longley_mass")
    grid = {"start": 0.0001, "stop": 0.1, "step": 0.0001}
    study = table_study(
        tmp_path, DATA / known["file"], config={"ridge": {"grid": grid}}, target=known["target"]
    )
    choices = study["lambda_choices"].set_index("criterion")
    assert choices.mass_lambda[["hkb", "lawless_wang"]].tolist() == pytest.approx(
        [known["hkb"], known["lw"]], rel=1e-6
    )
    assert choices.grid_lambda["gcv"] == 0.0067
    np.testing.assert_allclose(coefficients_at(study, 0), known["coef_lam0"], atol=1e-8)


def test_hald(tmp_path):
    known, study = published("hald"), table_study(tmp_path, DATA / "hald_cement.csv")
    np.testing.assert_allclose(coefficients_at(study, 0), known["coef"], rtol=1e-10)
    assert 13 * study["ridge_fits"].loo_mse[0] == pytest.approx(known["press"], rel=1e-10)
    np.testing.assert_allclose(study["features"].vif, known["vif"], rtol=1e-10)
    assert study["diagnosis"].summary[0] == "x1, x2, x3 and x4 are nearly dependent."


def test_on_gasoline_gcv_runs_to_zero_and_leave_one_out_does_not(tmp_path):
    frame = pd.read_csv(DATA / "gasoline.csv").head(50)
    choices = table_study(tmp_path, frame, target="octane", standardize=False)["lambda_choices"]
    assert choices.set_index("criterion").at_edge[["gcv", "loo"]].tolist() == [True, False]


@pytest.mark.parametrize(
    ("file", "target", "shape"),
    [("hitters.csv", "Salary", [263, 19]), ("winequality-red.csv", "quality", [1599, 11])],
)
def test_public_files_are_read_whole(tmp_path, file, target, shape):
    assert (
        table_study(tmp_path, DATA / file, target=target)["diagnosis"]
        .loc[0, ["n_train", "p"]]
        .tolist()
        == shape
    )


REAL = {
    "AirQualityUCI.csv": ("C6H6(GT)", {"missing": [-200]}, 8991),
    "Auto.csv": ("mpg", {}, 397),
    "Concrete_Data.xls": ("Concrete compressive strength(MPa, megapascals)", {}, 1030),
    "abalone.csv": ("column_9", {"header_row": "none"}, 4177),
    "claims.csv": ("Claims", {}, 64),
    "nci60.csv": ("g0", {}, 64),
    "day.csv": ("cnt", {}, 731),
    "housing.csv.gz": ("median_house_value", {}, 20640),
}


@pytest.mark.slow
@pytest.mark.parametrize("file", REAL)
def test_real_tables_are_read_and_every_row_is_predicted(tmp_path, file):
    target, keys, rows = REAL[file]
    study = table_study(tmp_path, DATA / "real" / file, target=target, **keys)
    assert study["diagnosis"].n_train[0] == rows
    predict(
        study.publish("tables/final_model.parquet"), DATA / "real" / file, tmp_path / "out.csv", {}
    )
    predicted = pd.read_csv(tmp_path / "out.csv").prediction
    assert len(predicted) >= rows and predicted.notna().all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys", "peers"),
    [
        ("ames", {}, {"price": 23_728}),
        ("ames", {"transform": "log"}, {"price": 22_416}),
        ("meats", {}, {"water": 1.775, "fat": 2.017, "protein": 0.573}),
    ],
)
def test_new_rows_are_predicted_as_well_as_by_scikit_learn(tmp_path, name, keys, peers):
    train, new = (DATA / f"real/{name}_{part}.csv" for part in ("train", "new"))
    study = table_study(tmp_path, train, target=list(peers), **keys)
    predict(study.publish("tables/final_model.parquet"), new, tmp_path / "out.csv", {})
    predicted = pd.read_csv(tmp_path / "out.csv").filter(like="prediction").to_numpy()
    errors = predicted - pd.read_csv(new)[list(peers)].to_numpy()
    np.testing.assert_array_less(np.sqrt(np.mean(errors**2, axis=0)) / list(peers.values()), 1.03)


@pytest.mark.parametrize(
    ("keys", "error"), [({}, 0.121218), ({"split": "group", "split_column": "state"}, 0.354204)]
)
def test_standard_errors_of_states(tmp_path, keys, error):
    frame = pd.read_csv(DATA / "real/produc.csv")[
        ["gsp", "pc", "emp", "hwy", "unemp", *["state"] * bool(keys)]
    ]
    table = table_study(tmp_path, frame, target="gsp", test_fraction=0.3, **keys)["intervals"]
    found = table.query("model == 'least_squares' and feature == 'hwy'").iloc[0]
    assert (found.estimate, found.standard_error) == pytest.approx((0.188951, error), abs=1e-6)
