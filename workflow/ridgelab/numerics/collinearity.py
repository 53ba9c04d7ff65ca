"""Which columns make a regression ill-conditioned, after Belsley, Kuh and Welsch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from ridgelab.numerics.factor import Factor
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum, decompose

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
    """Diagnose the first columns of a factor, which have those names."""
    targets = train.r.shape[1] - len(names)
    scaled = decompose(train, intercept, standardize=True, targets=targets)
    raw = decompose(train, intercept, standardize=False, targets=targets)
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
    vif = np.where(exact, np.inf, variances * train.weight)

    sentences = list(_constants(varies, names))
    if scaled.spare_rows == 0 and exact.any():
        sentences.append(_too_few(train.rows, scaled.rank, scaled.p))
    else:
        for group in _exact_groups(null_space, exact, scaled.precision):
            sentences.append(f"{_listed(names, group)} are exactly dependent.")
    sentences += _nearly_dependent(spread[:, weak], near, names)
    sentences += _inflated(vif, ~exact & ~near, names)
    if not sentences:
        sentences.append(f"No columns are nearly dependent (condition index {indices[-1]:.3g}).")
    return Diagnosis(
        rank=scaled.rank,
        cond_raw=raw.condition(),
        cond_scaled=scaled.condition(),
        vif=vif,
        condition_indices=indices,
        proportions=proportions,
        summary=" ".join(sentences),
    )


def diagnose_wide(
    spectrum: Spectrum, weakest: Array, variances: Array, names: Sequence[str]
) -> Diagnosis:
    """Diagnose far more columns than rows. All are exactly dependent, unless they are constant.

    `weakest` has the last rows of (V/σ)ᵀ, and `variances` the sums of squares of all its rows.
    """
    varies = variances > 0
    rank = spectrum.rank + spectrum.free_rank
    sentences = [*_constants(varies, names), _too_few(spectrum.train.rows, rank, len(names))]
    indices = spectrum.sigma[:1] / spectrum.sigma
    return Diagnosis(
        rank=rank,
        cond_raw=np.inf,
        cond_scaled=np.inf,
        vif=np.where(varies, np.inf, np.nan),
        condition_indices=indices[spectrum.rank - len(weakest) :],
        proportions=np.square(weakest.T) / np.where(varies, variances, np.nan)[:, None],
        summary=" ".join(sentences),
    )


def exact_terms(spectrum: Spectrum, names: Sequence[str]) -> str:
    """Name the columns of which the target is an exact combination, if it is one."""
    total = np.square(spectrum.train.r[:, spectrum.p + spectrum.target]).sum()
    if spectrum.spare_rows < 2 or not spectrum.residual < 1e-13 * total:
        return ""
    slopes = spectrum.in_original_units(spectrum.projection / spectrum.sigma)
    sizes = np.abs(slopes) * np.linalg.norm(spectrum.train.r[:, : spectrum.p], axis=0)
    return _listed(names, np.flatnonzero(sizes > 1e-5 * sizes.max()))


def _constants(varies: Array, names: Sequence[str]) -> Iterator[str]:
    constant = np.flatnonzero(~varies)
    if len(constant):
        verb = "is" if len(constant) == 1 else "are"
        yield f"{_listed(names, constant)} {verb} constant."


def _too_few(rows: int, rank: int, p: int) -> str:
    return (
        f"The {rows:,} training rows determine only {rank:,} combinations of the {p:,} columns, "
        "so least squares has no unique answer."
    )


def _nearly_dependent(weak_spread: Array, near: Array, names: Sequence[str]) -> Iterator[str]:
    if not near.any():
        return
    if weak_spread.shape[1] <= MOST_NAMED:
        groups = _groups(weak_spread @ weak_spread.T, near)
    else:  # among many weak components, any partition of the columns would be arbitrary
        groups = [np.flatnonzero(near)]
    for group in groups:
        claim = "are nearly dependent" if len(group) > 1 else "nearly depends on the other columns"
        yield f"{_listed(names, group)} {claim}."


def _inflated(vif: Array, unnamed: Array, names: Sequence[str]) -> Iterator[str]:
    """Name the columns with a high VIF that no dependency has named."""
    inflated = np.flatnonzero(unnamed & (vif > HIGH_VIF))
    if not len(inflated):
        return
    claim = "has a VIF of" if len(inflated) == 1 else f"have a VIF over {HIGH_VIF}, up to"
    yield f"{_listed(names, inflated)} {claim} {vif[inflated].max():,.0f}."


def _exact_groups(null_space: Array, exact: Array, precision: float) -> list[Array]:
    """Split the exactly dependent columns into groups that each are dependent on their own.

    That holds of a group if the projector on the null space links it to no other column. Groups
    with even a weak link, such as neighbouring stretches of a smooth kernel, are one dependency.
    """
    rounding = min(100 * precision, 1e-3)
    groups = []
    linked = []
    for group in _groups(null_space, exact):
        others = np.setdiff1d(np.flatnonzero(exact), group)
        if np.abs(null_space[np.ix_(group, others)]).max(initial=0) > rounding:
            linked.append(group)
        else:
            groups.append(group)
    if linked:
        groups.append(np.sort(np.concatenate(linked)))
    return sorted(groups, key=lambda group: group[0])


def _groups(covariance: Array, members: Array) -> list[Array]:
    """Split the member columns by their strong links."""
    columns = np.flatnonzero(members)
    among = covariance[np.ix_(columns, columns)]
    size = np.sqrt(among.diagonal())
    links = np.abs(among) / np.outer(size, size)
    np.fill_diagonal(links, 0)
    # No column is dependent alone, so each is also linked to its closest partner.
    closest = links >= links.max(axis=1, initial=0.01, keepdims=True)
    count, labels = connected_components((links > LINKED) | closest, directed=False)
    return [columns[labels == label] for label in range(count)]


def _listed(names: Sequence[str], columns: Array) -> str:
    shown = [names[column] for column in columns[:MOST_NAMED]]
    if len(columns) > MOST_NAMED:
        shown[-1] = f"{len(columns) - MOST_NAMED + 1:,} more columns"
    if len(shown) == 1:
        return shown[0]
    return f"{', '.join(shown[:-1])} and {shown[-1]}"
