"""New rows are read as the training rows were, and one odd cell changes no other."""

import io

import numpy as np
import pandas as pd
import pytest

import ridgelab
from helpers import table_study
from ridgelab import InputError
from ridgelab.cli.predict import predict


class Trained:
    def __init__(self, folder, table):
        self.folder = folder
        self.path = table_study(folder, table).publish("tables/final_model.parquet")

    def __call__(self, text, **spelling):
        (self.folder / "new.csv").write_text(text)
        predict(self.path, self.folder / "new.csv", self.folder / "out.csv", spelling)
        return pd.read_csv(self.folder / "out.csv", keep_default_na=False)


def on_days(folder, pattern):
    """Return a model that predicts the day of the year 2021."""
    days = pd.date_range("2021-01-01", periods=13, freq="25D")
    return Trained(folder, pd.DataFrame({"t": days.strftime(pattern), "y": days.day_of_year}))


def days(model, *cells, **spelling):
    return model("\n".join(["t", *cells]), **spelling).prediction.round().tolist()


def test_the_order_of_day_and_month_is_the_models(tmp_path):
    model = on_days(tmp_path, "%d/%m/%Y")
    found = model("t\n01/02/2021\n03/02/2021\n02/25/2021\n")
    assert found.prediction[:2].round().tolist() == [32, 34]
    assert found.note.str.contains("was '02/25/2021'").tolist() == [False, False, True]

    assert days(model, "02/01/2021", "02/25/2021", "02/26/2021") == [32, 56, 57]
    between = ["02/01/2021", "02/03/2021", "02/04/2021", "02/25/2021", "02/26/2021"]
    with pytest.raises(InputError, match=r"can only be monthfirst.* Set --date-format"):
        days(model, *between)
    assert days(model, *between, date_format="monthfirst") == [32, 34, 35, 56, 57]


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d %b %Y"])
def test_an_order_that_training_did_not_show_is_asked_for(tmp_path, pattern):
    model = on_days(tmp_path, pattern)
    with pytest.raises(InputError, match=r"no day in it is over 12\. Set --date-format"):
        days(model, "3/1/2021", "3/2/2021")
    assert days(model, "3/1/2021", "3/2/2021", date_format="monthfirst") == [60, 61]
    assert days(model, "3/1/2021", "3/20/2021") == [60, 79]
    assert days(model, "2021-03-01") == days(model, "01.03.2021") == [60]


def test_the_decimal_mark_is_the_models(tmp_path):
    model = Trained(tmp_path, pd.DataFrame({"x": np.arange(20) / 2, "y": np.arange(20) / 2}))

    def numbers(*cells):
        lines = [f"{cell};a" for cell in cells]
        return model("\n".join(["x;other", *lines])).prediction.round(3).tolist()

    assert numbers("1.234", "2.345", "3,5") == [1.234, 2.345, 3.5]
    assert numbers("1,234", "2,25", "3,5") == [1.234, 2.25, 3.5]
    with pytest.raises(InputError, match=r"two ways\. Set --decimal"):
        numbers("1,234", "2,345", "3,456", "2,25", "3,5")


SPELLINGS = [[False, True], [0, 1], [0.0, 1.0], ["FALSE", "TRUE"]]


@pytest.mark.parametrize("trained", [*SPELLINGS[:2], ["F", "T"]])
def test_booleans_and_their_numbers_are_the_same(tmp_path, sales, trained):
    def spelt(values):
        return sales.assign(promo=np.array(values)[sales.promo.astype(int)])

    command = Trained(tmp_path, spelt(trained))
    model = ridgelab.load_model(command.path)
    expected = model.predict(spelt(trained))
    for values in SPELLINGS:
        for found in (model.predictions(spelt(values)), command(spelt(values).to_csv())):
            np.testing.assert_allclose(found.prediction, expected)
            assert (found.note == "").all()


def test_a_code_that_has_lost_its_zeros_is_its_level(tmp_path):
    codes = pd.DataFrame({"z": np.resize(["007", "012", "A1"], 30), "y": np.arange(30) % 3})
    found = Trained(tmp_path, codes)("z\n7\n12\n")
    assert found.prediction.round(2).tolist() == [0, 1]


def test_a_level_that_pandas_reads_as_a_gap_gives_one_answer(tmp_path, sales):
    command = Trained(tmp_path, sales.replace({"region": {"west": "NA"}})[["region", "ads", "y"]])
    text = "region,ads\nNA,1500\nnorth,1500\n"
    found = ridgelab.load_model(command.path).predictions(pd.read_csv(io.StringIO(text)))
    np.testing.assert_allclose(found.prediction, command(text).prediction)
    assert "taken for the level 'NA'" in found.note[0] and not found.note[1]

    with_both = pd.DataFrame({"region": ["NA", None], "ads": 1500})
    notes = ridgelab.load_model(command.path).predictions(with_both).note
    assert notes.tolist() == ["", "region was missing, and got the average effect"]
