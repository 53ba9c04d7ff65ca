"""Say what made each of some rows' predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from ridgelab.config.schema import Dialect
from ridgelab.data.column import Column
from ridgelab.data.design import INTERCEPT
from ridgelab.data.parsing.new_rows import prepared
from ridgelab.data.terms.slopes import Slopes
from ridgelab.data.terms.term import slices_of
from ridgelab.files.ambiguities import Problems
from ridgelab.files.headers import Header
from ridgelab.files.table import Table
from ridgelab.ridge.contributions import sources_of
from ridgelab.ridge.saved import Saved

CEILING = "(ceiling)"


def parts(saved: Saved, table: Table, dialect: Dialect) -> Iterator[pd.DataFrame]:
    """Yield, for each block of a table, the parts that add up to the link of each prediction.

    A column's part is the difference from its training average, and a pair's is halved between its
    columns. The intercept is what an average row gets. It holds a log model's smearing factor.
    """
    names, shares = _shares(saved)
    columns = list(saved.columns)
    exposure = saved.about.get("exposure")
    has_exposure = bool(exposure and Header(table.header).matches(exposure))
    if has_exposure:
        columns.append(Column(str(exposure), mean=1.0))

    for block in prepared(table, columns, None, dialect, Problems("X")):
        features = saved.features(block.values)
        by_target = {}
        for target, (intercept, *slopes) in zip(saved.targets, saved.coefficients, strict=True):
            to_parts = sparse.diags_array(np.array(slopes)) @ shares
            found = features.T @ to_parts
            found = found.toarray() if sparse.issparse(found) else found
            frame = pd.DataFrame(found - saved.means @ to_parts, columns=names)
            frame.insert(0, INTERCEPT, intercept + saved.means @ slopes)
            if target.get("ceiling") is not None:
                frame[CEILING] = (target["ceiling"] - frame.sum(axis=1)).clip(upper=0)
            frame[INTERCEPT] += np.log(target["smearing"])
            if has_exposure:
                with np.errstate(divide="ignore"):
                    frame[exposure] = np.log(np.nan_to_num(block.values[-1], nan=1.0))
            by_target[target["name"]] = frame
        yield pd.concat(by_target, axis=1) if len(by_target) > 1 else frame


def _shares(saved: Saved) -> tuple[list[str], sparse.csr_array]:
    """Return the predictors, and each one's share of each feature."""
    names = list(dict.fromkeys(column.name for column in saved.columns))
    places = {name: place for place, name in enumerate(names)}
    shares = sparse.lil_array((len(saved.means), len(names)))
    for term, features in zip(saved.terms, slices_of(saved.terms), strict=True):
        if isinstance(term, Slopes):
            for feature, name in enumerate(term.names, features.start):
                shares[feature, places[name]] = 1
            continue
        sources = sources_of(term, saved.columns)
        for name in sources:
            shares[features, places[name]] = 1 / len(sources)
    return names, shares.tocsr()
