"""Name settings and tables as the reader of a message knows them.

The workflow has config keys, `ridgelab predict` has flags, and an estimator has arguments. A
message asks for the name as it is written, so no finished sentence is ever rewritten.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Vocabulary:
    """The workflow's own names. Other readers override some."""

    def setting(self, key: str) -> str:
        """Name a config key."""
        return key

    def choice(self, key: str, value: str) -> str:
        """Say how to give a value to a key that also has a flag."""
        flag = key.rpartition(".")[2].replace("_", "-")
        return f"--{flag} {value} ({key})"

    def with_curves(self) -> str:
        """Say how to ask for a model that may have curves and pairs."""
        return "`ridgelab fit`, or --effects auto"

    def table(self, name: str) -> str:
        """Name one of the result tables."""
        return f"the table {name}"


_WORKFLOW = Vocabulary()
_current: ContextVar[Vocabulary] = ContextVar("vocabulary", default=_WORKFLOW)


@contextmanager
def speaking(vocabulary: Vocabulary) -> Iterator[None]:
    """Use another reader's names in every message that is made within."""
    token = _current.set(vocabulary)
    try:
        yield
    finally:
        _current.reset(token)


def setting(key: str) -> str:
    """Name a config key, such as "ridge.select", for the present reader."""
    return _current.get().setting(key)


def choice(key: str, value: str) -> str:
    """Say how the present reader gives a value to a key, as in "--transform log"."""
    return _current.get().choice(key, value)


def result_table(name: str) -> str:
    """Name a result table for the present reader."""
    return _current.get().table(name)


def with_curves() -> str:
    """Say how the present reader asks for a model that may have curves and pairs."""
    return _current.get().with_curves()
