"""What a notebook shows of a fitted model."""

import numpy as np
import pandas as pd
import pytest

from ridgelab import InputError, RidgeClassifier, RidgeRegressor


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    x = pd.DataFrame({"<b>$x$": random.normal(size=300), "town": random.choice(list("abc"), 300)})
    return x, 3 * x["<b>$x$"] + (x.town == "a") + random.normal(size=300)


@pytest.mark.parametrize("effects", ["linear", "curves"])
def test_it_shows_the_score_and_draws_what_predict_gives(rows, effects):
    model = RidgeRegressor(effects=effects)
    assert "RMSE" not in model._repr_html_()
    model.fit(*rows)
    shown = model._repr_mimebundle_()["text/html"]
    assert f"RMSE {model.scores_.rmse[0]:.3g}" in shown
    assert shown.index("&lt;b&gt;$x$") < shown.index("town")
    for each in (model, model.model_):
        assert [axes.get_title() for axes in each.plot().axes] == ["<b>$x$", "town"]
        (axes,) = each.plot("<b>$x$").axes
        x, effect = axes.lines[0].get_data()
        predicted = model.predict(pd.DataFrame({"<b>$x$": x, "town": "a"}))
        assert np.ptp(predicted - effect) < 1e-9
    with pytest.raises(InputError, match="Did you mean 'town'"):
        model.plot("twon")


def test_a_classifier_names_its_class(rows):
    x, y = rows
    model = RidgeClassifier().fit(x, np.where(y > 0, "yes", "no"))
    assert "AUC" in model._repr_html_() and "probability of &#x27;yes&#x27;" in model._repr_html_()
    assert model.plot().axes[0].get_ylabel() == "factor on the odds of 'yes'"
