"""A table in several files, or in row groups, gives the fit of the same table in one."""

import shutil

import numpy as np
import pandas as pd
import pytest

import ridgelab
from helpers import TINY, InProcess, table_study
from ridgelab import InputError
from ridgelab.cli.predict import predict
from ridgelab.numerics.factor import by_part
from ridgelab.numerics.rows import Rows
from ridgelab.reading.columns import scan
from ridgelab.workflow import streams

SAME = ["final_model", "intervals", "ridge_fits", "coefficients", "scores", "residuals", "features"]


def orders(rows=600, seed=0):
    """Some levels occur in one stretch of rows alone, and one column is empty in another."""
    random, place = np.random.default_rng(seed), np.arange(rows)
    frame = pd.DataFrame(
        {
            "size": 1.7e9 + random.normal(size=rows),
            "price": np.where((place < rows / 3) | (place % 7 == 0), np.nan, random.random(rows)),
            "shop": [random.choice(list("dcbae"[: 2 + 4 * k // rows])) for k in place],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "region": np.array(["north", "a b/c", "south"])[3 * place // rows],
            "w": random.uniform(1, 2, rows),
            "team": random.integers(0, 20, rows),
        }
    )
    frame.loc[[5, rows - 9], ["shop", "day"]] = None
    frame.loc[rows - 3, "shop"] = "lone"
    signal = (frame["size"] - 1.7e9) / 2 + (frame.shop == "b") + frame.price.fillna(0.9)
    return frame.assign(y=random.poisson(np.exp(signal)) + 1.0)


def written(frame, folder, suffix, cuts=(0, 200, 201, 450, 600)):
    folder.mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(map(slice, cuts, cuts[1:]), 8):
        part = frame[rows].iloc[:, :: -1 if number == 10 else 1]
        save = part.to_csv if suffix == "csv" else part.to_parquet
        save(folder / f"part-{number}.{suffix}", index=False)
    return folder


def assert_same(ours, whole, names=SAME):
    for name in names:
        found = ours[name].drop(columns="id", errors="ignore")
        pd.testing.assert_frame_equal(found, whole[name], rtol=2e-6, atol=1e-9, obj=name)


def single(folder, frame, config=None, **keys):
    (folder := folder / "single").mkdir()
    frame.to_parquet(folder / "all.parquet")
    return table_study(folder, folder / "all.parquet", config=config, **keys)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "keys", "ridge"),
    [
        ("parquet", {"weights": "w"}, {"errors": "robust", "lambdas": [0, 7.7]}),
        ("csv", {"transform": "log"}, {"unpenalized": ["price"]}),
        ("parquet", {"on_missing": "drop", "intercept": False, "drop": ["size", "price"]}, {}),
        ("csv", {"on_missing": "drop"}, {}),
        ("parquet", {"split": "group", "split_column": "team", "test_fraction": 0.3}, {}),
        ("csv", {"split": "time", "split_column": "day", "test_fraction": 0.3}, {}),
        ("parquet", {"family": "poisson", "exposure": "w", "drop": ["size"]}, {}),
        ("csv", {"target": ["y", "w"]}, {}),
    ],
)
def test_files_give_the_fit_of_one_table(tmp_path, suffix, keys, ridge):
    frame, config = orders(), {"ridge": ridge}
    ours = table_study(tmp_path, written(frame, tmp_path / "in", suffix), config=config, **keys)
    names = [name for name in SAME if "split" in keys or name not in ("scores", "residuals")]
    assert_same(ours, single(tmp_path, frame, config, **keys), names)


@pytest.mark.slow
def test_classes_are_matched_across_files(tmp_path):
    frame = orders().assign(y=lambda rows: np.where(rows.y > 3, "yes", "no")).drop(columns="size")
    frame.loc[[0, 200], "y"] = "no", "yes"
    ours = table_study(tmp_path, written(frame, tmp_path / "in", "csv"))
    assert_same(ours, single(tmp_path, frame), SAME[:4])


@pytest.mark.slow
def test_row_groups_give_every_number_of_the_whole_file_and_no_copy_is_kept(tmp_path):
    frame = orders().assign(key=lambda rows: [f"k{k}" for k in rows.index])
    frame.to_parquet(tmp_path / "big.parquet", row_group_size=50)
    keys = {"test_fraction": 0.3, "id": "key"}
    ours = table_study(tmp_path, tmp_path / "big.parquet", config=TINY, shard_mb=0.004, **keys)
    whole = single(tmp_path, frame, TINY, **keys)
    assert_same(ours, whole, ["model", "lambda_path", *SAME[:5], "replicate_lambdas"])
    assert ours["residuals"].id.tolist() == [f"k{row - 1}" for row in whole["residuals"].row]
    assert len(list(ours.results.glob("cache/merge/*"))) == 4
    copies = [*ours.results.glob("cache/data/*/rows.*"), *whole.results.glob("cache/data/*/rows.*")]
    assert len(copies) == 13 and not list(streams.Stream(copies))


@pytest.mark.slow
def test_hives_folders_are_columns_and_sparks_own_files_are_skipped(tmp_path):
    frame = orders()
    frame.to_parquet(tmp_path / "in", partition_cols=["region"], index=False)
    (first := next((tmp_path / "in").glob("*north/*"))).rename(first.with_name("000000_0"))
    for name in ("_SUCCESS", ".part.crc", "README.md", "region=north/empty.parquet"):
        (tmp_path / "in" / name).touch()
    frame[:0].drop(columns="region").to_csv(tmp_path / "in/region=north/header.csv", index=False)
    ours, whole = table_study(tmp_path, tmp_path / "in"), single(tmp_path, frame)
    found, expected = (each["final_model"].set_index("feature").ridge for each in (ours, whole))
    assert found[expected.index].values == pytest.approx(expected.values, rel=1e-6)
    skipped = "Skipped region=north/empty.parquet, region=north/header.csv, with no rows."
    assert skipped in ours["data_notes"].text.tolist()
    assert ours["residuals"].id[200] == "row 1 of region=north/000000_0"


def test_a_folder_a_glob_and_a_list_are_one_table(tmp_path):
    folder = written(orders(), tmp_path / "in", "csv")
    listed = [str(folder / f"part-{number}.csv") for number in range(8, 12)]
    for path in (str(folder), f"{folder}/part-*.csv", listed):
        InProcess(tmp_path / "results", {"data": {"path": path, "target": "y"}})["model"]
    assert len(list(tmp_path.glob("results/cache/decomposition/*"))) == 1


@pytest.mark.slow
def test_a_new_file_with_a_new_level_costs_only_its_own_factor(tmp_path, monkeypatch):
    def counting(self):
        read.append(self.sha256)
        return reading(self)

    frame, read, reading = orders(), [], scan.InPlace.__iter__
    frame["size"] -= 1.7e9
    monkeypatch.setattr(scan.InPlace, "__iter__", counting)
    folder = written(frame, tmp_path / "in", "parquet", (0, 250, 450))
    table_study(tmp_path, folder, test_fraction=0.3).value("decomposition", "folds")
    old, read[:] = set(read), []
    frame[450:].to_parquet(folder / "part-1.parquet", index=False)
    study = table_study(tmp_path, folder, test_fraction=0.3)
    study.value("decomposition", "folds")
    assert len(old) == 2 and len(set(read)) == 1 and old.isdisjoint(read)
    assert "shop=e" in study["features"].feature.tolist()
    assert study["diagnosis"].n_test.item() == pytest.approx(180, abs=3)
    shutil.move(folder, tmp_path / "moved")
    made = set(tmp_path.glob("results/cache/*/*"))
    moved = table_study(tmp_path, tmp_path / "moved", test_fraction=0.3)
    assert len(moved["diagnosis"]) and set(tmp_path.glob("results/cache/*/*")) == made
    assert len(moved["residuals"]) == 600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;v;y\n1;2;3\n", r"b\.csv has other columns than a\.csv: it lacks 'z' and adds 'v'"),
        ("x;z;y\n1;big;3\n2;small;4\n", r"'z' has numbers in a\.csv, and text in b\.csv"),
        ("x;z;y\n1;2.5;3\n", r"'z' has decimal mark ',' in a\.csv, and decimal mark '\.' in b"),
        ("x;z;y\n1;2;3\n2;inf;4\n", r"In b\.csv: Column 'z' has 'inf' in data row 2"),
        ("x;z;y\n1;20%;3\n", r"'z' has no unit in a\.csv, and the unit '%' in b\.csv"),
        ("x;z\n1;2\n", r"In b\.csv: .*no column 'y'"),
    ],
)
def test_a_file_that_differs_is_named_with_the_difference(tmp_path, text, message):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.csv").write_text("x;z;y\n1;0,5;2\n2;1,5;3\n4;2,25;9\n")
    (folder / "b.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        table_study(tmp_path, folder)["model"]


def test_a_partitioned_folder_is_predicted_and_results_inside_it_are_no_data(tmp_path):
    frame = orders()
    frame.to_parquet(tmp_path, partition_cols=["region"], index=False)
    model = table_study(tmp_path, tmp_path).publish("tables/final_model.parquet")
    assert table_study(tmp_path, tmp_path)["diagnosis"].n_train.item() == 600
    expected = ridgelab.load_model(model).predict(frame[frame.region == "north"])
    for table in (tmp_path, next(tmp_path.glob("*north/*"))):
        predict(model, table, output := tmp_path / "results/.out.csv", {})
        found = pd.read_csv(output)
        found = found[found["(file)"].str.contains("north")] if table.is_dir() else found
        assert found.prediction.values == pytest.approx(expected)


def test_a_copied_file_and_a_totals_row_in_each_file_are_told_truly(tmp_path):
    (folder := tmp_path / "in").mkdir()
    table = pd.DataFrame(
        {"c": list("ab") * 15, "x": np.arange(30) % 7 + 1.5, "y": np.arange(30) % 4 + 1}
    )
    table.loc[30] = ["Total", table.x.sum(), table.y.sum()]
    for name in "ab":
        table.to_csv(folder / f"{name}.csv", index=False)
    study = table_study(tmp_path, folder)
    said = " ".join(study["data_notes"].text)
    assert study["diagnosis"].n_train.item() == 60 and "b.csv is a copy of a.csv" in said
    assert "Left out" in said and "fitted like the rest" not in said


@pytest.mark.parametrize("condition", [1e1, 1e4, 1e9])
def test_the_quick_factorisation_keeps_the_digits_of_qr(condition):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(size, 12)))[0] for size in (900, 12))
    sigma = np.geomspace(1, 1 / condition, 12)
    rows = Rows(left * sigma @ right, np.ones(900), np.zeros(900, int))
    found = np.linalg.svd(by_part([rows], False, quick=True)[0].r, compute_uv=False)
    assert np.abs(found - sigma).max() < 1e-15 + 2e-16 and found[-1] == pytest.approx(
        sigma[-1], 2e-16 * condition + 1e-15
    )
