"""A folder is the table that its files make: each is read or named as skipped."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from helpers import InProcess, table_study
from ridgelab import InputError
from ridgelab.cli.predict import predict
from ridgelab.reading import folders

ROWS = 30


def save(folder, **texts):
    """Write each frame as a file of a folder, and all of them as one file beside it."""
    (folder / "in").mkdir()
    for name, frame in texts.items():
        frame.to_csv(folder / "in" / f"{name}.csv", index=False, sep=";")
    pd.concat(texts.values()).to_csv(folder / "all.csv", index=False, sep=";")


def part(seed, **columns):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.integers(-900, 900, ROWS), "y": random.permutation(ROWS) * 7})
    return frame.assign(**{name: np.resize(cells, ROWS) for name, cells in columns.items()})


def grouped(numbers):
    return [f"{number:,}".replace(",", ".") for number in numbers]


SMALL = range(201_250, 290_000, 2950)
JOINED = {
    "thousands in the target": (
        {"y": grouped(SMALL)},
        {"y": grouped(range(700_000, 1_600_000, 30_011))},
    ),
    "thousands by another column": (
        {"z": grouped(SMALL), "v": range(ROWS)},
        {"z": range(ROWS), "v": [f"{k},5" for k in range(ROWS)]},
    ),
    "fractions like thousands": ({"z": grouped(SMALL)}, {"z": np.arange(ROWS) / 4}),
    "commas like thousands": (
        {"z": [f"{k},125" for k in range(1, 31)]},
        {"z": [f"{k},5" for k in range(ROWS)]},
    ),
    "month first": (
        {"t": [f"03/{day:02}/2024" for day in range(1, 13)]},
        {"t": [f"03/{day}/2024" for day in range(13, 31)]},
    ),
    "only the level none": ({"z": ["none"]}, {"z": ["none", "tv", "web"]}),
    "only the level NA": ({"z": ["NA"]}, {"z": ["NA", "EU", "AS"]}),
    "only gaps among numbers": ({"z": [":", "none"]}, {"z": np.arange(ROWS) % 7 + 0.5}),
    "only gaps among dates": ({"z": ["?"]}, {"z": [f"2024-03-{day}" for day in range(10, 30)]}),
    "only gaps at all": ({"z": ["?"]}, {"z": ["?", ""]}),
    "only the class none": ({"y": ["none"]}, {"y": ["none", "some"]}),
    "only gaps in the target": ({"y": ["?"]}, {}),
    "one numbered class in each": ({"y": ["1. Yes"]}, {"y": ["2. No"]}),
    "codes that are all digits in one": ({"z": ["7", "08", "9"]}, {"z": ["7", "7a", "B", "08"]}),
    "few amounts with a unit": ({"z": ["5 kg", "7 kg"]}, {"z": [f"{k}.5 kg" for k in range(30)]}),
}


@pytest.mark.parametrize(("first", "second"), JOINED.values(), ids=JOINED)
def test_a_column_is_judged_across_the_files(tmp_path, first, second):
    save(tmp_path, a=part(1, **first), b=part(2, **second))
    ours = table_study(tmp_path, tmp_path / "in")
    found = ours["final_model"], ours["columns"][["column", "role", "kind", "missing"]]
    whole = table_study(tmp_path, tmp_path / "all.csv")
    pd.testing.assert_frame_equal(found[0], whole["final_model"], rtol=1e-6)
    pd.testing.assert_frame_equal(found[1], whole["columns"][list(found[1])])


def test_another_file_orders_the_dates_of_a_split_by_time(tmp_path):
    early = [f"{month:02}/{day:02}/2024" for month in (1, 2, 3) for day in range(1, 11)]
    save(tmp_path, a=part(1, t=early), b=part(2, t=[f"02/{day}/2024" for day in range(13, 28)]))
    keys = {"split": "time", "split_column": "t", "test_fraction": 0.15}
    ours = table_study(tmp_path, tmp_path / "in", **keys)["model"]
    pd.testing.assert_frame_equal(
        ours, table_study(tmp_path, tmp_path / "all.csv", **keys)["model"]
    )


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (["01/02/2024"], ["03/04/2024"], r"In a\.csv: .*'01/02/2024', and no day"),
        (["13/02/2024"], ["02/13/2024"], r"day first in a\.csv, and month first in b\.csv"),
        (["1.200"], ["950"], r"In a\.csv: .*'1\.200', which can be read in two ways"),
    ],
)
def test_what_no_file_settles_is_refused(tmp_path, first, second, message):
    save(tmp_path, a=part(1, z=first), b=part(2, z=second))
    with pytest.raises(InputError, match=message):
        table_study(tmp_path, tmp_path / "in")["model"]


def test_every_file_is_read_or_named(tmp_path):
    folder = tmp_path / "in"
    (tmp_path / "elsewhere").mkdir()
    folder.mkdir()
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to(folder)
    part(0).to_csv(folder / "licensed_stores.csv", index=False)
    part(1).to_feather(folder / "b.feather")
    part(2).to_csv(folder / "c.tab", index=False, sep="\t")
    part(3).to_parquet(folder / "d.parquet.gzip", compression="gzip")
    part(4).to_json(folder / "e.json", orient="records")
    part(5).to_csv(tmp_path / "elsewhere" / "f.csv", index=False)
    with pa.output_stream(folder / "g.csv.zst") as file:
        file.write(part(6).to_csv(index=False).encode())
    part(7).to_csv(folder / "_old.csv", index=False)
    part(8).to_pickle(folder / "h.pkl")
    (folder / "about.json").write_text(json.dumps({"source": "our tills", "year": 2026}))
    for name in ("LICENSE", "README.txt", "plot.png", "_SUCCESS", ".DS_Store", "run.log"):
        (folder / name).write_text("Not a table.")

    study = table_study(tmp_path, folder)
    assert study["diagnosis"].n_train.item() == 7 * ROWS
    notes = study["data_notes"].set_index("code")
    assert notes.text["skipped_documents"].startswith("Skipped LICENSE, README.txt, plot.png, as")
    assert notes.text["skipped_files"].startswith("Skipped _old.csv, h.pkl:")
    assert notes.text["skipped_without_columns"].startswith("In about.json: Skipped")
    assert notes.level["skipped_files"] == "warning"

    said = predict(study.publish("tables/final_model.parquet"), folder, tmp_path / "out.csv", {})
    assert f"{7 * ROWS} predictions" in said and "h.pkl" in said and "about.json" in said


def test_results_within_the_folder_change_nothing_that_is_found(tmp_path):
    part(0).to_csv(tmp_path / "a.csv", index=False)
    before = folders.find(str(tmp_path), output=tmp_path / "results")
    study = InProcess(tmp_path / "results", {"data": {"path": str(tmp_path), "target": "y"}})
    for name in ("tables/model.parquet", "provenance.json", "resolved_config.yaml"):
        study.publish(name)
    assert folders.find(str(tmp_path), output=tmp_path / "results") == before


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("**", ["a.csv", "sub/b.csv", "sub/deep/c.tsv"]),
        ("**/*", ["a.csv", "sub/b.csv", "sub/deep/c.tsv"]),
        ("*", ["a.csv", "sub/b.csv", "sub/deep/c.tsv"]),
        ("**/*.csv", ["a.csv", "sub/b.csv"]),
        ("s*/**", ["sub/b.csv", "sub/deep/c.tsv"]),
        ("**.csv", ["a.csv"]),
        ("**/*.own", ["sub/d.own"]),
    ],
)
def test_a_glob_means_the_same_in_every_python(tmp_path, pattern, names):
    for name in ("a.csv", "README.md", "sub/b.csv", "sub/d.own", "sub/deep/c.tsv", ".git/e.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x,y\n1,2\n")
    assert [shard.label for shard in folders.find(f"{tmp_path}/{pattern}").shards] == names


@pytest.mark.parametrize("path", ["", "sales", "sales/*.parquet", "**/*.parquet"])
@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg")],
)
def test_a_table_with_a_log_is_refused_by_name(tmp_path, path, log, name):
    (tmp_path / "sales" / log).parent.mkdir(parents=True)
    (tmp_path / "sales" / log).write_text("{}")
    part(0).to_parquet(tmp_path / "sales" / "part-0.parquet")
    with pytest.raises(InputError, match=name):
        folders.find(str(tmp_path / path))


def test_predictions_never_replace_a_file_of_the_training_folder(tmp_path):
    save(tmp_path, a=part(1), b=part(2))
    model = table_study(tmp_path, tmp_path / "in").publish("tables/final_model.parquet")
    part(3).drop(columns="y").to_csv(tmp_path / "new.csv", index=False)
    moved = (tmp_path / "in" / "b.csv").rename(tmp_path / "moved.csv")
    for file in (tmp_path / "in" / "a.csv", moved, tmp_path / "new.csv"):
        before = file.read_bytes()
        with pytest.raises(InputError, match="would overwrite"):
            predict(model, tmp_path / "new.csv", file, {})
        assert file.read_bytes() == before

    (tmp_path / "out.csv").write_text("old\n")
    for _ in range(2):
        predict(model, tmp_path / "new.csv", tmp_path / "out.csv", {}, "x")
    assert list(pd.read_csv(tmp_path / "out.csv"))[:3] == ["row", "x", "prediction"]
