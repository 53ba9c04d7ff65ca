import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgelab
from helpers import ROOT, table_study
from ridgelab import InputError
from ridgelab.cli.predict import predict
from ridgelab.workflow import tables

READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "xlsx": partial(pd.read_excel, engine="openpyxl"),
}


@pytest.fixture
def apply(tmp_path, sales):
    study = table_study(tmp_path, sales)
    lam, _ = study["model_scores"]["lambda"][0], study["model"]
    x = pd.get_dummies(sales.drop(columns="y"), drop_first=True).astype(float)

    def run(frame, kind="csv", spelling=(), **options):
        frame.to_csv(tmp_path / "new.csv", index=False, **options)
        run.said = predict(
            study.results, tmp_path / "new.csv", tmp_path / f"out.{kind}", dict(spelling)
        )
        return READERS[kind](tmp_path / f"out.{kind}").prediction

    run.model = make_pipeline(StandardScaler(), Ridge(lam)).fit(x, sales.y)
    run.expected = run.model.predict(x)
    return run


@pytest.mark.parametrize("kind", READERS)
def test_columns_are_matched_by_name(apply, sales, kind):
    shuffled = (
        sales[["promo", "region", "ads", "price"]].rename(columns=str.upper).assign(extra="=1+1")
    )
    np.testing.assert_allclose(apply(shuffled, kind), apply.expected)


def test_a_table_with_one_category_and_another_dialect(apply, sales):
    west = sales.region == "west"
    np.testing.assert_allclose(
        apply(sales[west], spelling={"decimal": ","}, sep=";", decimal=","), apply.expected[west]
    )


def test_every_row_is_answered_and_the_note_says_how(apply, sales, tmp_path):
    new = sales.astype({"price": object})
    new.loc[3, "region"], new.loc[4, "region"], new.loc[5, "ads"] = None, "east", None
    new.loc[6, "price"], new.loc[7, "ads"], new.loc[8, "region"] = (
        "ask",
        9999,
        sales.region[8].upper(),
    )
    x = pd.get_dummies(sales.drop(columns="y"), drop_first=True).astype(float)
    filled, dummies = x.copy(), ["region_south", "region_west"]
    filled.loc[[3, 4], dummies] = x[dummies].mean().to_numpy()
    filled.loc[5, "ads"], filled.loc[6, "price"], filled.loc[7, "ads"] = (
        x.ads.mean(),
        x.price.mean(),
        9999,
    )
    np.testing.assert_allclose(apply(new), apply.model.predict(filled))
    notes = pd.read_csv(tmp_path / "out.csv").note.dropna()
    starts = [
        "region was missing",
        "region is 'east', a new",
        "ads was missing",
        "price was 'ask'",
        "ads is 9999.0, far",
    ]
    assert notes.index.tolist() == [3, 4, 5, 6, 7] and all(map(str.startswith, notes, starts))


@pytest.mark.parametrize("kind", READERS)
def test_the_id_is_copied_and_stays_text(tmp_path, sales, kind):
    ids = ["=1+1", "@x", "007", "-a", *(f"s{k}" for k in range(36))]
    study = table_study(tmp_path, sales.assign(**{"=shop": ids}), id="=shop")
    predict(
        study.publish("tables/final_model.parquet"),
        tmp_path / "table.csv",
        tmp_path / f"out.{kind}",
        {},
    )
    out, guard = READERS[kind](tmp_path / f"out.{kind}"), "'" * (kind == "csv")
    assert out[f"{guard}=shop"][:4].tolist() == [f"{guard}=1+1", f"{guard}@x", "007", f"{guard}-a"]
    assert list(out)[:3] == ["row", f"{guard}=shop", "prediction"] and list(out)[-1] == "note"


@pytest.mark.parametrize("split", ["random", "flag", "time"])
def test_the_final_model_is_the_fit_of_all_rows(tmp_path, sales, split):
    sales["key"] = np.arange(40) < 30 if split == "flag" else np.arange(40)
    by = {"drop": ["key"]} if split == "random" else {"split": split, "split_column": "key"}
    x = pd.get_dummies(
        sales[["price", "ads", "region", "promo"]].astype({"promo": str}), drop_first=True
    )
    fit = ridgelab.choose_lambda(x, sales.y)
    config = {"ridge": {"select": fit.lam}} if split == "time" else {}  # whose folds choose another
    study = table_study(tmp_path, sales, config=config, test_fraction=0.3, **by)
    np.testing.assert_allclose(study["final_model"].ridge, [fit.intercept, *fit.coefficients])
    assert not np.allclose(study["model"].ridge, study["final_model"].ridge)
    predict(study.results, tmp_path / "table.csv", tmp_path / "out.csv", {})
    predicted = pd.read_csv(tmp_path / "out.csv").prediction
    np.testing.assert_allclose(predicted, fit.intercept + x.astype(float) @ fit.coefficients)
    off = table_study(tmp_path, sales, config={"ridge": {"refit": False}})
    assert "tables/final_model.parquet" not in off.wanted()


def test_new_dates_and_numbers_are_read_as_the_training_files_were(tmp_path):
    rows = [f"{day:02}/03/2026;{day % 5},5;{2 * day + day % 5}" for day in range(1, 29)]
    model = table_study(tmp_path, "\n".join(["day;x;y", *rows])).publish("tables/model.parquet")
    for text in (
        "day;x\n02/04/2026;1,500\n",
        "x,day\n1.5,2026-04-02\n",
        "A title\nday|x\n2 Apr 2026|1,5\n",
    ):
        (tmp_path / "new.csv").write_text(text)
        predict(model, tmp_path / "new.csv", tmp_path / "out.csv", {})
        assert pd.read_csv(tmp_path / "out.csv").prediction.item() == pytest.approx(67, abs=0.01)


def test_with_no_header_the_target_may_be_absent(tmp_path, sales):
    text = sales[["price", "y", "ads"]].to_csv(index=False, header=False)
    model = table_study(tmp_path, text, header_row="none", target="column_2").publish(
        "tables/model.parquet"
    )
    sales[["price", "ads"]].to_csv(tmp_path / "new.csv", index=False, header=False)
    for name in ("table", "new"):
        predict(model, tmp_path / f"{name}.csv", tmp_path / f"{name}.out.csv", {})
    assert (tmp_path / "table.out.csv").read_text() == (tmp_path / "new.out.csv").read_text()


def test_a_blank_row_does_not_shift_the_row_numbers(apply, sales, tmp_path):
    np.testing.assert_allclose(
        apply(sales.drop(1).reindex(sales.index)), np.delete(apply.expected, 1)
    )
    assert pd.read_csv(tmp_path / "out.csv").row[:3].tolist() == [1, 3, 4]


def test_codes_match_whether_or_not_they_were_saved_as_floats(tmp_path):
    study = table_study(tmp_path, "z,y\n1.0,1\n2.0,5\n1.0,2\n2.0,6\n", categorical=["z"])
    assert study["model"].feature.tolist() == ["(intercept)", "z=2"]
    pd.DataFrame({"z": [2, 1]}).to_parquet(tmp_path / "new.parquet")
    predict(study.results, tmp_path / "new.parquet", tmp_path / "out.csv", {})
    assert pd.read_csv(tmp_path / "out.csv").prediction.tolist() == pytest.approx(
        [5.5, 1.5], abs=0.2
    )


def test_what_the_model_cannot_use_is_named(apply, sales, tmp_path):
    with pytest.raises(InputError, match="no column 'ads'"):
        apply(sales.drop(columns="ads"))
    with pytest.raises(InputError, match="'price', 'ads'"):
        apply(sales.drop(columns=["ads", "price"]))
    with pytest.raises(InputError, match="'ads' has 'many' in data row 1, and most"):
        apply(sales.assign(ads="many"))
    with pytest.raises(InputError, match="overwrite"):
        predict(tmp_path / "results", tmp_path / "new.csv", tmp_path / "new.csv", {})
    assert not (tmp_path / "out.csv").exists()


def test_the_output_never_replaces_the_training_table_or_a_result(apply, sales, tmp_path):
    apply(sales)
    copy, table = shutil.copy(tmp_path / "table.csv", tmp_path / "copy.csv"), tmp_path / "table.csv"
    table.write_text(table.read_text() + "1,2,west,True,3\n")
    for precious in (copy, table, tmp_path / "results" / "tables" / "model_scores.parquet"):
        before = precious.read_bytes()
        with pytest.raises(InputError, match="overwrite"):
            predict(tmp_path / "results", tmp_path / "new.csv", precious, {})
        assert precious.read_bytes() == before
    np.testing.assert_allclose(apply(sales), apply.expected)


def test_a_model_saved_in_format_1_still_predicts(tmp_path, monkeypatch):
    # Its ridge column is y = 1 + x + 1.5·[kind is b].
    model = shutil.copy(ROOT / "tests" / "stored" / "model_format_1.parquet", tmp_path)
    (tmp_path / "new.csv").write_text("kind,x\na,2\nb,4\na,\nc,1\n")
    arguments = (tmp_path / model, tmp_path / "new.csv", tmp_path / "out.csv", {})
    predict(*arguments)
    assert pd.read_csv(tmp_path / "out.csv").prediction.fillna(0).tolist() == [3.0, 6.5, 0, 0]
    monkeypatch.setattr(tables, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer ridgelab"):
        predict(*arguments)


def predicted(folder, train, new):
    model = table_study(folder, train).publish("tables/final_model.parquet")
    (folder / "new.csv").write_text(new)
    predict(model, folder / "new.csv", folder / "out.csv", {})
    return pd.read_csv(folder / "out.csv", keep_default_na=False)


def test_one_column_keeps_its_decimal_commas(tmp_path):
    train = "x;y\n" + "".join(f"{k},5;{2 * k + 1}\n" for k in range(20))
    found = predicted(tmp_path, train, "x\n10,5\n3,25\n")
    np.testing.assert_allclose(found.prediction, [21, 6.5], rtol=1e-4)


def test_another_unit_is_never_read_as_the_training_rows(tmp_path):
    train = "x,y\n" + "".join(f"{k} kg,{2 * k}\n" for k in range(41))
    found = predicted(tmp_path, train, "x\n30 kg\n30\n30 KG\n30 lb\n")
    np.testing.assert_allclose(found.prediction, [60, 60, 60, 40], rtol=1e-4)
    assert "'30 lb', in another unit" in found.note[3]
    for unit in ("lb", "%"):
        with pytest.raises(InputError, match=f"unit '{unit}', and the training rows were in 'kg'"):
            predicted(tmp_path, train, f"x\n30 {unit}\n31 {unit}\n")


def test_odd_rows_at_the_edges_are_answered(tmp_path, sales):
    rows = [f"north,{k}.5,{1000 + 90 * k}\n" for k in range(14)]
    new = "".join(["region,price,ads\nnorth,n.d.,n.d.\n", *rows, "Average,2,2000\nNew South,,\n"])
    assert len(predicted(tmp_path, sales.drop(columns="promo"), new)) == 17
