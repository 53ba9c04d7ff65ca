"""Give a design the operator L of its penalty λ‖Lw‖²."""

from dataclasses import replace

from ridgelab.data.design import Design
from ridgelab.errors import InputError
from ridgelab.numerics.linear.operator import differences
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

MOST_FEATURES = 2500


def with_operator(design: Design, name: str | None, own: Array | None = None) -> Design:
    """Take the differences that the config names, or else a file's `own` matrix, if any."""
    if name is None and own is None:
        return design
    subject = setting("ridge.operator") if name else "The file's L"
    is_plain = design.outcome.family.is_quadratic and design.penalized.all()
    if not is_plain or design.is_sparse or design.width > MOST_FEATURES:
        raise InputError(
            f"{subject} needs squared error, at most {MOST_FEATURES:,} dense features, and nothing "
            f"in {setting('ridge.unpenalized')}."
        )
    if name:
        return replace(design, operator=differences(name, design.width))
    assert own is not None
    if own.shape[1] != design.width:
        raise InputError(f"{subject} has {own.shape[1]:,} columns for {design.width:,} features.")
    return replace(design, operator=own)
