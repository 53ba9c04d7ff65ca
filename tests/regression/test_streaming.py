"""Newton's method by passes over the rows gives the fit of rows held in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers import slow_but, table_study
from ridgelab import RidgeRegressor
from ridgelab.design import dataset
from ridgelab.regression.backends.streamed import Streamed
from ridgelab.regression.solvers.solver import Solver
from ridgelab.workflow.planning import sharding

ROWS = 6000


def stream(monkeypatch):
    monkeypatch.setattr(dataset, "MOST_HELD", 0)
    monkeypatch.setattr(dataset, "FEWEST_STREAMED", 0)


def drawn(family):
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, 3))
    eta = x @ [0.5, -0.3, 0]
    three = (np.c_[eta, -eta, 0 * eta] + random.gumbel(size=(ROWS, 3))).argmax(axis=1)
    y = {
        "binomial": (random.random(ROWS) < expit(eta)).astype(int),
        "poisson": random.poisson(np.exp(eta)),
        "gamma": random.gamma(2, np.exp(eta) / 2),
        "multinomial": np.array(["ash", "elm", "oak"])[three],
    }[family]
    return pd.DataFrame(x, columns=list("abc")).assign(y=y, k=random.integers(1, 300, ROWS))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("binomial", {"drop": ["k"]}),
        ("binomial", {"split": "group", "split_column": "k"}),
        ("poisson", {"exposure": "k"}),
        ("gamma", {"weights": "k"}),
        ("multinomial", {"drop": ["k"]}),
    ],
)
def test_shards_that_stream_equal_the_table_in_memory(tmp_path, monkeypatch, family, keys):
    table = drawn(family)
    config = {"ridge": {"select": 5}}
    whole = table_study(tmp_path, table, config=config, family=family, **keys)
    expected = {name: whole[name] for name in ("final_model", "scores", "intervals")}
    assert not isinstance(whole.value("decomposition", "solver", Solver).backend, Streamed)

    stream(monkeypatch)
    folder = tmp_path / "sharded" / "in"
    folder.mkdir(parents=True)
    for start in range(0, ROWS, 2000):
        table[start : start + 2000].to_csv(folder / f"{start:05}.csv", index=False)
    streamed = table_study(folder.parent, folder, config=config, family=family, **keys)
    assert isinstance(streamed.value("decomposition", "solver", Solver).backend, Streamed)

    for name, column, tolerance in [
        ("final_model", "ridge", 1e-8),
        ("intervals", "standard_error", 1e-5),
        ("scores", "deviance", 1e-3),
    ]:
        found = streamed[name][column].values
        assert found == pytest.approx(expected[name][column].values, rel=tolerance), name
    assert streamed.publish("model.html").stat().st_size


@pytest.mark.parametrize("far", [50, 100, 999])
def test_a_far_row_moves_a_streamed_fit_as_it_does_one_in_memory(monkeypatch, far):
    random = np.random.default_rng(0)
    x = random.normal(size=(30_000, 4))
    y = random.poisson(np.exp(x[:, 0] / 2))
    x[3, 0] = far
    y[3] = 1
    held = RidgeRegressor(family="poisson").fit(x, y)
    stream(monkeypatch)
    streamed = RidgeRegressor(family="poisson").fit(x, y)
    assert streamed.coef_[0] == pytest.approx(held.coef_[0], rel=0.03)


@pytest.mark.slow
def test_folds_with_one_class_before_them_are_skipped_as_in_memory(tmp_path, monkeypatch):
    table = drawn("binomial").assign(k=range(ROWS))
    table.loc[: ROWS // 3, "y"] = 0
    keys = {"family": "binomial", "split": "time", "split_column": "k"}
    scores = []
    for name in ("held", "streamed"):
        (tmp_path / name).mkdir()
        scores.append(table_study(tmp_path / name, table, **keys)["scores"].iloc[0])
        stream(monkeypatch)
    assert scores[1].rows == scores[0].rows
    assert scores[1].deviance == pytest.approx(scores[0].deviance, rel=0.01)


def passes_over_all(monkeypatch):
    """Collect the θ of each pass that one job makes over all the shards."""
    made = []
    in_one_job = Streamed._pass

    def counted(self, theta):
        found = in_one_job(self, theta)
        if not any(found is each for each in self.ahead):
            made.append(theta)
        return found

    monkeypatch.setattr(Streamed, "_pass", counted)
    return made


@pytest.mark.parametrize(
    ("family", "keys", "rounds"),
    slow_but(
        [("binomial", {"drop": ["k"]}, 2)],
        [
            ("binomial", {"drop": ["k"]}, sharding.ROUNDS),
            ("binomial", {"drop": ["k"]}, 2),
            ("poisson", {"split": "group", "split_column": "k"}, 20),
            ("multinomial", {"drop": ["k"]}, 20),
            ("huber", {"weights": "k"}, 20),
        ],
    ),
)
def test_passes_in_the_shards_jobs_give_the_fit_of_one_job(
    tmp_path, monkeypatch, family, keys, rounds
):
    table = drawn("gamma" if family == "huber" else family)
    (tmp_path / "in").mkdir()
    for start in range(0, ROWS, 2000):
        table[start : start + 2000].to_csv(tmp_path / f"in/{start:05}.csv", index=False)
    stream(monkeypatch)
    made = passes_over_all(monkeypatch)

    def fitted(name):
        made.clear()
        study = table_study(tmp_path / name, tmp_path / "in", family=family, **keys)
        return study["final_model"].ridge.values, len(made)

    expected, alone = fitted("alone")
    monkeypatch.setattr(sharding, "SHARED_OUT_MB", 0)
    monkeypatch.setattr(sharding, "ROUNDS", rounds)
    found, left = fitted("shared")
    assert found == pytest.approx(expected, rel=1e-7)
    assert alone > 3 and left == max(alone + 1 - rounds, 0)
