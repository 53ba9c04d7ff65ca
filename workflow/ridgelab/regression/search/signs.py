"""Make sure that the fit to all the rows keeps the orders that the user asked for."""

from collections.abc import Callable
from dataclasses import replace

from ridgelab.design.design import Design
from ridgelab.design.terms.term import Term, slices_of
from ridgelab.errors import InputError, note, warning
from ridgelab.numerics.rows import Array

Slopes = Callable[[Design], Array]
"""Fits a design, and gives a row of coefficients for each target."""


def in_order(design: Design, slopes_of: Slopes) -> Design:
    """Leave out features until none of the rest has a coefficient of the wrong sign.

    A search has done the same on its sample, so a model of curves seldom loses more. A line may
    lose a slope only because of another that it then loses too, so each gets a second try.
    """
    held = design
    while not (is_right := _have_right_signs(held, slopes_of)).all():
        held = _only(held, is_right)
    for term in [] if design.is_tuned else design.terms:
        if term not in held.terms:
            tried = replace(held, terms=[t for t in design.terms if t is term or t in held.terms])
            held = tried if _have_right_signs(tried, slopes_of).all() else held
    return _with_notes(held)


def _have_right_signs(design: Design, slopes_of: Slopes) -> Array:
    if not any(term.penalized for term in design.terms):
        raise InputError(
            "The rows go against the order that was asked for, which leaves the model no column. "
            "Check which way round it is."
        )
    return (design.signs * slopes_of(design)).min(axis=0) >= 0


def _only(design: Design, is_kept: Array) -> Design:
    terms: list[Term] = [
        term if is_kept[own].all() else term.only(is_kept[own])
        for term, own in zip(design.terms, slices_of(design.terms), strict=True)
        if is_kept[own].any()
    ]
    return replace(design, terms=terms)


def _with_notes(design: Design) -> Design:
    names = {place: list(design.columns)[place].name for place in design.orders}
    rising, falling = (
        [names[place] for place, own in design.orders.items() if own == order] for order in (1, -1)
    )
    notes = [note("held_in_order", rising=rising, falling=falling)]
    used = {place for term in design.terms if term.order for place in term.columns}
    if level := [name for place, name in names.items() if place not in used]:
        notes.append(warning("held_level", columns=level))
    return replace(design, notes=[*design.notes, *notes])
