"""Tell a slip of the finger from a level that only resembles another."""

from collections.abc import Iterable

SHORTEST = 4
"""A shorter word with a letter changed is usually another word, or a code."""


def meant_as(rare: str, common: Iterable[str]) -> str | None:
    """Return the common level that a rare one was probably meant to be."""
    return next((level for level in common if _is_slip(rare, level)), None)


def _is_slip(typed: str, meant: str) -> bool:
    """Say whether two labels differ in one word, by two letters swapped or by one more or less.

    One letter in place of another is no sign: Iran and Iraq, Ireland and Iceland, iPad and iPod.
    """
    typed_words = typed.split()
    meant_words = meant.split()
    if len(typed_words) != len(meant_words):
        return False
    differing = [pair for pair in zip(typed_words, meant_words, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False

    shorter, longer = sorted(differing[0], key=len)
    is_word = longer.isalpha() and longer[1:].islower() and len(shorter) >= SHORTEST
    if not is_word or shorter[0] != longer[0]:
        return False
    if len(shorter) == len(longer):
        return shorter in _with_a_swap(longer)
    return shorter in _with_a_letter_less(longer)


def _with_a_swap(word: str) -> set[str]:
    return {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}


def _with_a_letter_less(word: str) -> set[str]:
    """The last letter stays, since it often makes another word: India and Indian."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) - 1)}
