"""The figures, on awkward data."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from helpers import TINY, merged, table_study
from ridgelab.report.figures.grids import gradient_map
from ridgelab.wording import distinct

pytestmark = pytest.mark.slow

QUESTIONS = [
    f"How do you rate the {it} of what you bought here" for it in ("price", "prize", "fit")
]


def test_names_in_a_figure_stay_text_and_stay_distinct(tmp_path):
    names, random = ["<b>bold</b>", "$x$", "价格", "_a\\b & {{ c }}"], np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30, 8)), columns=[*names, *QUESTIONS, "y"])
    drawn = table_study(tmp_path, frame).publish("figures/18_ridge_trace.svg")
    labels = set(ElementTree.parse(drawn).getroot().itertext())
    assert set(names) <= labels
    assert all(any(word in label for label in labels) for word in ("price", "prize", "fit of"))


def test_shortened_names_never_look_alike():
    random = np.random.default_rng(0)
    for _ in range(200):
        names = {"".join(random.choice(list("a b"), 40, p=[0.9, 0.07, 0.03])) for _ in range(12)}
        assert len(set(distinct(names, 16))) == len(names)


def test_cells_that_reach_zero_are_ranked_by_their_rate(tmp_path):
    # L = 2, so the first step of 0.45 always passes and leaves a tenth of the gradient.
    descent = {"lambda": 0, "alphas": [0.1], "betas": [0.5], "initial_step": 0.45}
    frame = pd.DataFrame({"x": [0.6, 0.8], "y": [1, 2]})
    study = table_study(
        tmp_path, frame, config={"descent": descent}, standardize=False, intercept=False
    )
    caption = gradient_map(study["descent"], study["objective"]).caption
    rate = re.search(r"per 100 epochs, the grid.s best cell is .*?, at ([\d.]+),", caption)
    assert float(rate[1]) == pytest.approx(100, rel=0.005)


AWKWARD = {
    "two rows, one cell, nothing optional": (
        {"x": [1, 3], "y": [2, 7]},
        {
            "descent": {"alphas": [0.5], "betas": [0.5]},
            "atlas": {"points": 0},
            "replicates": {"seeds": 0},
            "roundoff": {"alphas": []},
            "resonance": {"phases": 0},
        },
    ),
    "constant target": ({"x": [1, 3, 4, 9], "z": [1, 1, 1, 1], "y": [2, 2, 2, 2]}, {}),
    "nothing converges": (
        {"x": [1, 3, 4], "z": [5, 2, 4], "v": [0, 1, 0], "y": [2, 7, 1]},
        {"descent": {"min_step": 0.9}},
    ),
}


@pytest.mark.parametrize(("columns", "config"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_studies_still_get_a_report(tmp_path, columns, config):
    study = table_study(tmp_path, pd.DataFrame(columns), config=merged(TINY, config))
    page = study.publish("report.html").read_text()
    captions = re.findall(r"<figcaption><b>.*?</b> (.*)", page)
    assert len(captions) == sum(path.endswith(".png") for path in study.wanted("all"))
    assert all(captions) and "How well" in study.publish("model.html").read_text()
    assert not [caption for caption in captions if "nan" in caption.lower().split()]
