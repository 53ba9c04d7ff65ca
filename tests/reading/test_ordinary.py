"""Ordinary tables are read, and raise no false alarm."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import ridgelab
from helpers import coefficients_at, table_study
from ridgelab import InputError

CONFIG = {"ridge": {"lambdas": [1]}}


def fit(folder, table, name="t.csv", **data):
    return coefficients_at(table_study(folder, table, name, CONFIG, **data), 1)


def warnings_of(folder, table, **data):
    notes = table_study(folder, table, **data)["data_notes"].query("level == 'warning'")
    return dict(zip(notes.code, notes.text, strict=True))


def refusal(folder, table, **data):
    with pytest.raises(InputError) as caught:
        table_study(folder, table, **data)["columns"]
    return str(caught.value)


@pytest.mark.parametrize("first", [[2010, 2011], np.arange(40) + 0.25])
def test_a_header_that_lacks_a_name_is_refused(tmp_path, sales, first):
    rows = sales[["y", "price", "ads"]].set_axis(np.resize(first, 40)).to_csv(header=False)
    assert "3 names, and the rows have 4 cells" in refusal(tmp_path, "year,y,price\n" + rows)


SURVEY = pd.DataFrame(
    {
        "RespondentID": 9_000_000 + 7 * np.arange(40),
        "y": np.resize(["Yes", "No", "No"], 40),
        "Drinks": np.resize(["Tea", ""], 40),
        "Drinks: Coffee": np.resize(["Coffee", "", "", "Coffee", ""], 40),
        "Age": np.resize(["18-29", "30-44", "45-60", "45-60", "18-29", "30-44", "18-29"], 40),
    }
)
HEADERS = {
    "SurveyMonkey": "RespondentID,y,Drinks,,Age\n,Response,Tea,Coffee,Response\n",
    "subheadings alone": "RespondentID,y,Drinks,,Age\n,,Tea,Coffee,\n",
    "questions": "RespondentID,y,Drinks,Drinks: Coffee,Age\nID,Cycle?,Tea?,Coffee?,How old?\n",
    "Qualtrics": "RespondentID,y,Drinks,Drinks: Coffee,Age\nID,Do you cycle?,Tea,Coffee,Your age\n"
    + ",".join(f'"{{""ImportId"":""QID{k}""}}"' for k in range(5))
    + "\n",
}


@pytest.mark.parametrize("header", HEADERS.values(), ids=HEADERS)
def test_a_survey_has_a_header_of_several_rows(tmp_path, header):
    exported = header + SURVEY.to_csv(index=False, header=False)
    found = fit(tmp_path, exported, id="RespondentID")
    pd.testing.assert_series_equal(found, fit(tmp_path, SURVEY, id="RespondentID"))


@pytest.mark.parametrize("classes", [["1. Yes", "2. No"], ["0", "1+"], ["+", "-"]])
def test_two_classes_may_look_like_numbers_or_gaps(tmp_path, sales, classes):
    is_last = sales.y > sales.y.median()
    found = fit(tmp_path, sales.assign(y=np.where(is_last, classes[1], classes[0])))
    pd.testing.assert_series_equal(found, fit(tmp_path, sales.assign(y=is_last)))


def test_tickets_that_are_mostly_numbers_are_ids(tmp_path, sales):
    tickets = [f"A/5 {2000 + k}" if k % 4 == 0 else str(347_000 + 13 * k) for k in range(40)]
    pd.testing.assert_series_equal(fit(tmp_path, sales.assign(t=tickets)), fit(tmp_path, sales))
    stock = [f"{85_000 + k}{'ABCDE'[k % 5] if k % 3 == 0 else ''}" for k in range(40)]
    pd.testing.assert_series_equal(fit(tmp_path, sales.assign(t=stock)), fit(tmp_path, sales))
    guesses = [f"About {k}" if k % 4 == 0 else str(k) for k in range(40)]
    assert "'About 0'" in refusal(tmp_path, sales.assign(t=guesses))


LEGENDS = [
    "",
    '\nSpecial value\n:,not available\nAvailable flags:\nbe,"break, estimated"\np,provisional\n',
    ",,,\nAvailable flags:,,,\ne,estimated,,\nSpecial value,,,\n:,not available,,\n",
]


@pytest.mark.parametrize("legend", LEGENDS)
@pytest.mark.parametrize("mark", ["***", ":", "…", ": c"])
def test_a_mark_among_numbers_is_missing(tmp_path, sales, mark, legend):
    gappy = sales[["region", "price", "ads", "y"]]
    gappy.loc[[0, 9, 39], ["price", "ads"]] = np.nan
    gappy.loc[20, "y"] = np.nan
    marked = gappy.to_csv(index=False, na_rep=mark) + legend
    pd.testing.assert_series_equal(fit(tmp_path, marked), fit(tmp_path, gappy))


@pytest.mark.parametrize("levels", [["+", "++", "0"], ["*", "**", "***"], ["$", "$$"]])
def test_marks_may_be_levels(tmp_path, sales, levels):
    study = table_study(tmp_path, sales.assign(grade=np.resize(levels, 40)))
    assert study.dataset().design.columns[-1].levels == levels


@pytest.mark.slow
def test_one_cause_is_one_problem(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 36)).astype(object))
    frame.columns = [*(f"x{k}" for k in range(35)), "y"]
    frame.iloc[4, :35] = "n.d."
    message = refusal(tmp_path, frame)
    assert message.count("n.d.") == 2 and "'x4' and 30 more" in message
    assert message.endswith(" --missing n.d.")


def test_the_offered_command_spares_real_answers(tmp_path, sales):
    assert "--missing" not in refusal(tmp_path, sales.assign(y=np.resize([1, 2, 3, "4+"], 40)))

    stray = sales.astype({"ads": object})
    stray.loc[3, "ads"] = "west"
    (entry,) = shlex.split(re.findall(r"--missing (.*)", refusal(tmp_path, stray))[0])
    pd.testing.assert_series_equal(
        fit(tmp_path, stray, missing=entry), fit(tmp_path, sales.assign(ads=sales.ads.drop(3)))
    )


def test_the_dates_of_sas(tmp_path, sales):
    when = pd.date_range("2021-03-01 10:30", periods=40, freq="53h")
    written = sales.assign(t=when.strftime("%d%b%Y:%H:%M:%S").str.upper())
    pd.testing.assert_series_equal(fit(tmp_path, written), fit(tmp_path, sales.assign(t=when)))


@pytest.mark.parametrize(
    "column",
    [
        {"pool": [0] * 33 + [480, 515, 520, 555, 610, 650, 700]},
        {"built": np.arange(1980, 2020)},
        {"built": np.arange(1980, 2020)[::-1]},
        {"week": np.arange(1, 41)},
    ],
)
def test_ordinary_numbers_get_no_warning(tmp_path, sales, column):
    assert warnings_of(tmp_path, sales.assign(**column)) == {}


def test_the_only_predictor_may_count_up(tmp_path, sales):
    assert warnings_of(tmp_path, sales[["y"]].assign(x=np.arange(40))) == {}


@pytest.mark.parametrize(
    ("common", "rare", "is_slip"),
    [
        ("North Carolina", "South Carolina", False),
        ("iPhone", "iPad", False),
        ("Ireland", "Iceland", False),
        ("RRNn", "RRAn", False),
        ("Stucco", "ImStucc", False),
        ("Grade II", "Grade III", False),
        ("North Carolina", "North Carolna", True),
        ("female", "femael", True),
    ],
)
def test_only_a_slip_is_called_misspelt(tmp_path, sales, common, rare, is_slip):
    kinds = [rare, *np.resize([common, "other"], 39)]
    assert ("perhaps_misspelt" in warnings_of(tmp_path, sales.assign(kind=kinds))) == is_slip


def test_advice_on_a_code_is_scoped_to_its_column(tmp_path, sales):
    table = sales.assign(
        answer=[*np.resize([1, 2, 3], 37), 99, 99, 99], score=np.resize(np.arange(90, 103), 40)
    )
    assert "--missing answer=99 " in warnings_of(tmp_path, table)["perhaps_missing_code"]
    expected = fit(tmp_path, table.assign(answer=table.answer.replace(99, np.nan)))
    pd.testing.assert_series_equal(fit(tmp_path, table, missing="answer=99"), expected)

    notes = ridgelab.RidgeRegressor().fit(table.drop(columns="y"), table.y).notes_
    assert "{'missing': 'answer=99'}" in " ".join(notes.text) and "--" not in " ".join(notes.text)


def test_levels_without_a_dummy_are_told_truly(tmp_path):
    routes = pd.DataFrame({"route": [f"r{k % 300}" for k in range(900)], "y": np.arange(900) % 7})
    study = table_study(tmp_path, routes)
    notes = study["data_notes"].set_index("code").text
    assert "Of the 300 levels of 'route' in the training rows" in notes["levels_discarded"]
    assert "rare_levels" not in notes
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    said = model.predictions(routes[:300]).note
    assert said.str.contains("not among the 200 levels that the model kept").sum() == 100
    assert (said == "").sum() == 200


def test_a_table_with_no_usable_column_names_its_columns(tmp_path, sales):
    texts = sales[["y"]].assign(review=[f"so good, {k} times" for k in range(40)], blank=None)
    message = refusal(tmp_path, texts)
    assert "'review'" in message and "'blank'" in message and "data.categorical" in message
    assert len(fit(tmp_path, texts, categorical="review")) == 40
