"""Every family with every kind of term, every back end, and every way in which rows may differ.

The families come from their registry, and a target is drawn from what each says of itself. The
tables have every type of column, so a new kind of term is fitted as soon as a column offers it.
"""

from contextlib import contextmanager
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from helpers import slow_but, table_study
from ridgelab import RidgeClassifier, RidgeRegressor, load_model
from ridgelab.design import dataset
from ridgelab.design.terms.registry import KINDS
from ridgelab.design.terms.term import encode
from ridgelab.regression.backends.dense import Dense
from ridgelab.regression.backends.iterative import Iterative
from ridgelab.regression.backends.streamed import Streamed
from ridgelab.regression.families import NAMES
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.fit import Fitting, Recipe

ROWS = 2400
SHOPS = 320
WORDS = ["good", "bad", *(f"word{letter}" for letter in "abcdefghijklmnopqr")]

LAYOUTS = {
    "line": ["size", "gap", "colour"],
    "curves": ["size", "gap", "colour", "wave", "season", "pair"],
    "sparse": ["size", "colour", "wave", "shop", "review"],
    "remainder": ["size", "colour", "triple"],
}
"""The planted effects of each kind of table."""

COLUMNS = {"pair": ["size", "colour"], "gap": ["age"], "season": ["day"]}
COLUMNS["triple"] = ["size", "wave", "depth"]

OPTIONS = {
    "plain": {},
    "weights": {"weights": "k"},
    "groups": {"split": "group", "split_column": "k"},
    "time": {"split": "time", "split_column": "k"},
    "exposure": {"exposure": "k"},
    "order": {},
}


def pairwise():
    """Yield cases among which every two values meet, of family, layout and option."""
    layouts = list(LAYOUTS)
    for (first, family), (second, option) in product(enumerate(NAMES), enumerate(OPTIONS)):
        if option == "order" and family_named(family).is_joint:
            continue
        if option != "exposure":
            yield family, layouts[(first + second) % len(layouts)], option
        elif family_named(family).takes_exposure:
            yield from ((family, layout, option) for layout in layouts)


def planted(layout, rows, random):
    """Return a table's predictors, and each planted effect's part of η."""
    size = random.normal(size=rows)
    colour = random.integers(3, size=rows)
    wave = random.random(rows)
    is_gap = random.random(rows) < 0.3
    days = random.integers(4 * 365, size=rows)
    shop = random.integers(SHOPS, size=rows)
    words = random.integers(len(WORDS), size=(rows, 8))
    depth = np.random.default_rng(rows).uniform(-1, 1, rows)
    columns = {
        "depth": depth,
        "size": size,
        "colour": np.array(["red", "green", "blue"])[colour],
        "wave": wave,
        "age": np.where(is_gap, np.nan, random.normal(size=rows)),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
        "shop": [f"shop {each}" for each in shop],
        "review": [" ".join(own) for own in np.array(WORDS)[words]],
    }
    parts = {
        "size": 0.5 * size,
        "colour": 0.6 * (colour - 1.0),
        "wave": 0.7 * np.cos(2 * np.pi * wave),
        "gap": 0.9 * (is_gap - 0.3),
        "season": 0.7 * np.sin(2 * np.pi * days / 365.25),
        "pair": 0.8 * size.clip(-2, 2) * np.array([1, -1, 0])[colour],
        "triple": 4 * np.tanh(size) * (2 * wave - 1) * depth,
        "shop": np.random.default_rng(1).choice([-0.9, 0.9], SHOPS)[shop],
        "review": 1.0 * (words == 0).any(axis=1) - 1.0 * (words == 1).any(axis=1),
    }
    effects = LAYOUTS[layout]
    names = dict.fromkeys(name for each in effects for name in COLUMNS.get(each, [each]))
    table = pd.DataFrame({name: columns[name] for name in names})
    return table, pd.DataFrame({each: parts[each] for each in effects})


def target(family, eta, random):
    """Draw a target with some linear predictor. Of several classes, it is "a"'s against "b"'s."""
    if family.is_joint:
        utilities = np.c_[eta / 2, -eta / 2, 0 * eta] * 2 + random.gumbel(size=(len(eta), 3))
        return np.array(list("abc"))[utilities.argmax(axis=1)]
    mean = family.mean(eta)
    if family.has_classes:
        return (random.random(len(eta)) < mean).astype(int)
    if family.fixes_dispersion:
        return random.poisson(mean)
    if family.is_robust:
        return random.normal(mean) + 50 * (random.random(len(eta)) < 0.02)
    return random.normal(mean) if family.is_quadratic else mean * random.gamma(4, 1 / 4, len(eta))


def study_of(folder, name, layout, option):
    random = np.random.default_rng(0)
    family = family_named(name)
    table, parts = planted(layout, ROWS, random)
    eta = parts.sum(axis=1).to_numpy()
    if OPTIONS[option]:
        table["k"] = random.integers(1, 4 if option in ("weights", "exposure") else 200, ROWS)
    if option == "exposure":
        eta = eta + np.log(table.k.to_numpy())
    table["y"] = target(family, eta, random)
    ridge = {"effects": "linear" if layout == "line" else "auto"}
    if option == "order":
        table["rank"] = random.normal(size=ROWS)
        ridge |= {"decreasing": ["rank"], "increasing": ["size"] * (layout in ("line", "sparse"))}
    keys = {"family": name, "folds": 3, "on_missing": "impute", "transform": "none"}
    return table_study(folder, table, config={"ridge": ridge}, **keys, **OPTIONS[option])


def one_predictor(eta):
    return (eta[:, 0] - eta[:, 1]) / 2 if eta.ndim == 2 else eta


@contextmanager
def on_backend(kind, data):
    """Yield a data set that the product will solve on one kind of back end."""
    with pytest.MonkeyPatch.context() as patch:
        if kind is Streamed:
            patch.setattr(dataset, "MOST_HELD", 0)
            patch.setattr(dataset, "FEWEST_STREAMED", 0)
        if kind is not Iterative:
            for term in {type(term) for term in data.design.terms if term.is_sparse}:
                patch.setattr(term, "is_sparse", False)
                patch.setattr(term, "encode", lambda *given, own=term.encode: own(*given).toarray())
        yield replace(data, design=replace(data.design, is_large=kind is Iterative))


def on_every_backend(data, criterion):
    """Fit one design on each back end. Dense squared error is the spectrum's, streamed or not."""
    models = {}
    for kind in (Dense, Streamed, Iterative):
        with on_backend(kind, data) as own:
            model = Fitting(own, Recipe(True, True, criterion)).model
            if kind is Iterative or not data.family.is_quadratic:
                assert type(model.solver.backend) is kind
            models[kind] = model
    return models


@pytest.mark.slow
@pytest.mark.parametrize(("family", "layout", "option"), list(pairwise()))
def test_a_planted_signal_is_recovered_saved_and_the_same_on_every_backend(
    tmp_path, family, layout, option
):
    study = study_of(tmp_path, family, layout, option)
    model = load_model(study.publish("tables/final_model.parquet"))
    new, parts = planted(layout, 3000, np.random.default_rng(2))
    new = new.assign(k=1, rank=0.0)
    eta = one_predictor(model.linear_predictor(new))
    assert (one_predictor(model.linear_predictor(new.assign(rank=0.5))) <= eta + 1e-12).all()
    recovered, *_ = np.linalg.lstsq(parts.assign(constant=1), eta)
    shares = pd.Series(recovered[:-1], parts.columns)
    # A shop has only eight rows, and two words share a penalty with 400 that mean nothing.
    least = np.where(shares.index.isin(["shop", "review"]), 0.25, 0.55)
    assert shares.between(least, 1.3).all(), shares

    model.save(tmp_path / "again.parquet")
    again = load_model(tmp_path / "again.parquet")
    pd.testing.assert_frame_equal(again.predictions(new), model.predictions(new), check_exact=True)

    data = study.dataset()
    stored, _, _ = next(data.stored(1))
    features = encode(data.design.terms, data.design.values(stored, np.zeros(ROWS, bool)))
    saved = model.saved.linear_predictors(features)
    for kind, fitted in on_every_backend(data, float(model.lambda_)).items():
        found = fitted.coefficients[:, :1] + fitted.coefficients[:, 1:] @ features
        np.testing.assert_allclose(found, saved, atol=1e-4, err_msg=kind.__name__)


@pytest.mark.parametrize("name", slow_but(["gaussian", "binomial"], NAMES))
@pytest.mark.parametrize("criterion", ["kfold", "kfold_1se"])
def test_no_backend_changes_the_criterion(tmp_path, name, criterion):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 12))
    table = pd.DataFrame(x).add_prefix("x")
    table["y"] = target(family_named(name), x @ random.normal(size=12) / 8, random)
    data = table_study(tmp_path, table, family=name).dataset()
    fits = [model.fits[0] for model in on_every_backend(data, criterion).values()]
    assert {fit.criterion for fit in fits} == {criterion}
    # An optimum may be flat, so the choices are compared by what the dense back end scores there.
    (path, *_) = Fitting(data, Recipe(True, True, criterion)).paths
    curve = "kfold_mse" if data.family.is_quadratic else "kfold_deviance"
    errors = path.curves.between(curve, np.array([fit.ridge.lam for fit in fits]))
    np.testing.assert_allclose(errors, errors[0], rtol=2e-5 if criterion == "kfold" else 3e-3)


@pytest.mark.parametrize("name", NAMES)
def test_a_matrix_gives_the_fit_of_a_table(tmp_path, name):
    random = np.random.default_rng(0)
    family = family_named(name)
    x = random.normal(size=(600, 8)) * (random.random((600, 8)) < 0.5)
    y = target(family, x[:, 0], random)
    kind = RidgeClassifier if family.has_classes else RidgeRegressor
    options = {"standardize": False} | ({} if family.has_classes else {"family": name})
    of_matrix = kind(2.0, **options).fit(sparse.csr_array(x), y)
    np.testing.assert_allclose(of_matrix.coef_, kind(2.0, **options).fit(x, y).coef_, atol=1e-7)
    assert one_predictor(np.transpose(of_matrix.coef_).squeeze())[0] == pytest.approx(1, abs=0.35)
    of_matrix.save(tmp_path / "model.parquet")
    again = load_model(tmp_path / "model.parquet")
    np.testing.assert_array_equal(again.coef_, of_matrix.model_.coef_)


@pytest.mark.slow
def test_the_tables_call_for_every_kind_of_term(tmp_path):
    kinds = {"slopes"}  # which are a matrix's
    for layout in LAYOUTS:
        (tmp_path / layout).mkdir()
        option = "order" if layout == "sparse" else "plain"
        design = study_of(tmp_path / layout, "gaussian", layout, option).dataset().design
        kinds |= {term.kind for term in design.terms}
    assert kinds == KINDS
