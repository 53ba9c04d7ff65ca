"""Writes that either complete or leave nothing."""

import mmap
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SIGNATURE = "Made by ridgelab"
"""Every file that a job writes holds these words. They tell our files from a user's."""
SCRATCH_FILES = ".*.partial"
"""Matches what a killed job may have left."""
WRITER = "RIDGELAB_WRITER"
"""The variable that tells one cluster job's scratch files from another's. Workers inherit it."""


def use_own_scratch_files() -> None:
    """Let this process write a file that a cluster job of an earlier run may still be writing."""
    os.environ[WRITER] = f".{uuid.uuid4().hex[:8]}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, and move it into place if the block succeeds."""
    scratch = path.with_name(f".{path.name}{os.environ.get(WRITER, '')}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write text as UTF-8, or bytes."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def is_signed(path: Path) -> bool:
    """Say whether ridgelab wrote a file. The signature is near its start, or in Parquet its end."""
    try:
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.rfind(SIGNATURE.encode()) >= 0
    except (OSError, ValueError):  # no file, a folder, or an empty file
        return False
