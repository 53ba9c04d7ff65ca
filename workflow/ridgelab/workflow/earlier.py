"""The folder `earlier`, to which a run moves the outputs that it replaces or outdates."""

import filecmp
import json
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ridgelab.workflow.atomic import write_file

EARLIER = "earlier"
MODELS = ("tables/final_model.parquet", "tables/model.parquet")
"""The files that `predict` looks for in a folder, with the better one first."""

RECORD = ".moved.json"
"""Lists what a run has put in a folder. Nothing else there is ours to delete."""


class Moved(NamedTuple):
    """A set of outputs that was moved aside. `turn` is higher for a later one."""

    turn: int
    folder: Path
    paths: list[str]


def sets(results: Path) -> list[Moved]:
    """Return the sets that were moved aside, with the latest last."""
    found = []
    for record in (results / EARLIER).glob(f"*/{RECORD}"):
        with suppress(ValueError, TypeError):  # it was edited
            found.append(Moved(folder=record.parent, **json.loads(record.read_bytes())))
    return sorted(found)


def keep(results: Path, paths: list[str]) -> Path:
    """Move some outputs to a numbered folder, and return it.

    If such a folder has them all already, it is used again. So going back and forth between two
    configs fills no more than two.
    """
    # Without the other of the two models, the folder might predict with the worse one.
    has_model = not set(paths).isdisjoint(MODELS)
    beside = [each for each in MODELS if has_model and each not in paths]
    beside = [each for each in beside if (results / each).is_file()]

    existing = sets(results)
    turn = existing[-1].turn + 1 if existing else 1
    for moved in existing:
        _, *unlike = filecmp.cmpfiles(results, moved.folder, paths + beside, shallow=False)
        if not any(unlike):
            _record(moved._replace(turn=turn))
            for path in paths:
                (results / path).unlink()
            return moved.folder

    numbered = (results / EARLIER / str(number) for number in count(len(existing) + 1))
    folder = next(each for each in numbered if not each.exists())
    folder.mkdir(parents=True)
    _record(Moved(turn, folder, paths + beside))
    for path in paths + beside:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        transfer = shutil.copy2 if path in beside else shutil.move
        transfer(results / path, folder / path)
    return folder


def _record(moved: Moved) -> None:
    write_file(moved.folder / RECORD, json.dumps({"turn": moved.turn, "paths": moved.paths}))


def clear(results: Path) -> list[int]:
    """Delete the outputs that were moved aside, and return their sizes."""
    sizes = []
    for moved in sets(results):
        files = [moved.folder / path for path in moved.paths]
        for file in filter(Path.is_file, files):
            sizes.append(file.lstat().st_size)
            file.unlink()
        (moved.folder / RECORD).unlink()
        folders = {each for file in files for each in file.parents if results in each.parents}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # it holds something of the user's
                folder.rmdir()
    return sizes
