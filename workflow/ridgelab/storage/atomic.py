"""Writes that either complete or leave nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIGNATURE = "Made by ridgelab"
"""Every file that a job writes holds these words. No file without them is ever deleted."""


def scratch_for(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move it into place if the block succeeds."""
    scratch = scratch_for(path)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
