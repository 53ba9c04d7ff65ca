"""Newton's method by passes over the rows gives the fit of rows held in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers import table_study
from ridgelab.data.shards import passes
from ridgelab.ridge.solvers.solver import Solver
from ridgelab.ridge.solvers.streamed import Streamed

ROWS = 6000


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
    assert not isinstance(whole.value("decomposition", "solver", Solver), Streamed)

    monkeypatch.setattr(passes, "MOST_HELD", 0)
    monkeypatch.setattr(passes, "FEWEST_STREAMED", 0)
    folder = tmp_path / "sharded" / "in"
    folder.mkdir(parents=True)
    for start in range(0, ROWS, 2000):
        table[start : start + 2000].to_csv(folder / f"{start:05}.csv", index=False)
    streamed = table_study(folder.parent, folder, config=config, family=family, **keys)
    assert isinstance(streamed.value("decomposition", "solver", Solver), Streamed)

    for name, column, tolerance in [
        ("final_model", "ridge", 1e-8),
        ("intervals", "standard_error", 1e-5),
        ("scores", "deviance", 1e-3),
    ]:
        found = streamed[name][column].values
        assert found == pytest.approx(expected[name][column].values, rel=tolerance), name
    assert streamed.publish("model.html").stat().st_size
