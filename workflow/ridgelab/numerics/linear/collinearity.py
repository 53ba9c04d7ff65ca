"""Which columns make a regression ill-conditioned, after Belsley, Kuh and Welsch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from ridgelab.numerics.linear.factor import Factor
from ridgelab.numerics.linear.spectrum import Spectrum, decompose
from ridgelab.numerics.rows import Array

WEAK = 30
"""The condition index from which a component counts as a near dependency."""
INVOLVED = 0.5
"""The share of a coefficient's variance in weak components from which its column takes part."""
LINKED = 0.3
"""The correlation, through weak components, that puts two columns in the same dependency."""
HIGH_VIF = 10
MOST_NAMED = 8


@dataclass(frozen=True)
class Diagnosis:
    """The conditioning of a design matrix, centred if there is an intercept.

    `cond_raw` and `cond_scaled` are condition numbers of XᵀX before and after standardising.
    `proportions[j, k]` is the share of coefficient j's variance that comes from the component with
    `condition_indices[k]`. A `vif` is infinite in an exact dependency, and NaN for a constant.
    """

    rank: int
    cond_raw: float
    cond_scaled: float
    vif: Array
    condition_indices: Array
    proportions: Array
    summary: str


def diagnose_columns(train: Factor, intercept: bool, names: Sequence[str]) -> Diagnosis:
    targets = train.r.shape[1] - len(names)
    scaled = decompose(train, intercept, standardize=True, targets=targets)
    spread = scaled.v / scaled.sigma
    variances = np.square(spread).sum(axis=1)
    varies = variances > 0
    variances[~varies] = np.nan
    indices = scaled.sigma[:1] / scaled.sigma
    proportions = np.square(spread) / variances[:, None]

    null_space = np.eye(scaled.p) - scaled.v @ scaled.v.T
    exact = varies & (null_space.diagonal() > 1e-12)
    weak = indices >= WEAK
    near = ~exact & (proportions[:, weak].sum(axis=1) > INVOLVED)

    def listed(columns: Array) -> str:
        return _listed([names[column] for column in columns])

    sentences = _constants(varies, names)
    if scaled.spare_rows == 0 and exact.any():
        sentences.append(_too_few(train.rows, scaled.rank, scaled.p))
    else:
        sentences += [f"{listed(g)} are exactly dependent." for g in _groups(null_space, exact)]
    groups = _groups(spread[:, weak] @ spread[:, weak].T, near)
    # Among many weak components, any partition of the columns would be arbitrary.
    for group in groups if weak.sum() <= MOST_NAMED else filter(len, [np.flatnonzero(near)]):
        claim = "are nearly dependent" if len(group) > 1 else "nearly depends on the other columns"
        sentences.append(f"{listed(group)} {claim}.")
    vif = np.where(exact, np.inf, variances * train.weight)
    if len(inflated := np.flatnonzero(~exact & ~near & (vif > HIGH_VIF))):
        most = f"{'of' if len(inflated) == 1 else 'over 10, up to'} {vif[inflated].max():,.0f}"
        sentences.append(
            f"{listed(inflated)} {'has' if len(inflated) == 1 else 'have'} a VIF {most}."
        )
    if not sentences:
        sentences.append(f"No columns are nearly dependent (condition index {indices[-1]:.3g}).")
    return Diagnosis(
        rank=scaled.rank,
        cond_raw=decompose(train, intercept, standardize=False, targets=targets).condition(),
        cond_scaled=scaled.condition(),
        vif=vif,
        condition_indices=indices,
        proportions=proportions,
        summary=" ".join(sentences),
    )


def diagnose_wide(
    spectrum: Spectrum, weakest: Array, variances: Array, names: Sequence[str]
) -> Diagnosis:
    """Far more columns than rows are all exactly dependent, unless they are constant.

    `weakest` has the last rows of (V/σ)ᵀ, and `variances` the sums of squares of all its rows.
    """
    varies, rank = variances > 0, spectrum.rank + spectrum.free_rank
    summary = [*_constants(varies, names), _too_few(spectrum.train.rows, rank, len(names))]
    proportions = np.square(weakest.T) / np.where(varies, variances, np.nan)[:, None]
    indices = (spectrum.sigma[:1] / spectrum.sigma)[spectrum.rank - len(weakest) :]
    vif = np.where(varies, np.inf, np.nan)
    return Diagnosis(rank, np.inf, np.inf, vif, indices, proportions, " ".join(summary))


def _constants(varies: Array, names: Sequence[str]) -> list[str]:
    constant = [names[column] for column in np.flatnonzero(~varies).tolist()]
    verb = "is" if len(constant) == 1 else "are"
    return [f"{_listed(constant)} {verb} constant."] if constant else []


def _too_few(rows: int, rank: int, p: int) -> str:
    return (
        f"The {rows:,} training rows determine only {rank:,} combinations of the {p:,} columns, "
        "so least squares has no unique answer."
    )


def exact_terms(spectrum: Spectrum, names: Sequence[str]) -> str:
    """Name the columns of which the target is an exact combination, if it is one."""
    total = np.square(spectrum.train.r[:, spectrum.p + spectrum.target]).sum()
    if spectrum.spare_rows < 2 or not spectrum.residual < 1e-13 * total:
        return ""
    slopes = spectrum.in_original_units(spectrum.projection / spectrum.sigma)
    sizes = np.abs(slopes) * np.linalg.norm(spectrum.train.r[:, : spectrum.p], axis=0)
    return _listed(np.array(names)[sizes > 1e-5 * sizes.max()].tolist())


def _groups(covariance: Array, members: Array) -> list[Array]:
    """Split the member columns into the separate dependencies that they form."""
    columns = np.flatnonzero(members)
    among = covariance[np.ix_(columns, columns)]
    size = np.sqrt(among.diagonal())
    links = np.abs(among) / np.outer(size, size)
    np.fill_diagonal(links, 0)
    # No column is dependent alone, so each is also linked to its closest partner.
    closest = links >= links.max(axis=1, initial=0.01, keepdims=True)
    count, labels = connected_components((links > LINKED) | closest, directed=False)
    return [columns[labels == label] for label in range(count)]


def _listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more columns"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
