"""The files that users read are copies of cache files, made once a run has computed them all.

So a run that fails changes none of them, and one is current exactly if it equals its twin.
"""

import filecmp
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ridgelab.engine.atomic import SCRATCH_FILES, is_signed, replacing
from ridgelab.engine.fingerprint import Code
from ridgelab.engine.loading import load
from ridgelab.engine.plan import Plan
from ridgelab.errors import InputError

KEY = re.compile(r"[0-9a-f]{16}")


class Publisher:
    """Keeps the folder `root`, which is the plan's results under any prefix of a module."""

    def __init__(self, plan: Plan, root: Path) -> None:
        self.plan = plan
        self.root = root
        self.cache = root / "cache"
        self.has_published = False

    def twin(self, path: str) -> Path:
        """Return the cache file of which a published one is to be a copy."""
        return self.cache / str(self.plan.twin(path, self.plan.config))

    def is_current(self, path: str) -> bool:
        """Say whether a published file is what this config and code make."""
        try:
            return filecmp.cmp(self.root / path, self.twin(path), shallow=False)
        except FileNotFoundError:
            return False

    def refuse_to_replace(self, sources: Iterable[Path]) -> None:
        """Refuse a user's table that is among the outputs, or in the cache."""
        outputs = [self.root / path for path in self.plan.outputs]
        places = {output.parent.resolve() / output.name for output in outputs}
        for source in sources:
            if source.resolve() in places or self.cache.resolve() in source.resolve().parents:
                raise InputError(
                    f"{source} is an output in {self.root}, which this run would replace. "
                    "Copy it elsewhere, or set results to another folder."
                )

    def refuse_to_overwrite(self, paths: Iterable[str]) -> None:
        """Refuse a stranger's file in an output's place, before Snakemake deletes it for a job."""
        for path in paths:
            file = self.root / path
            if file.exists() and not is_signed(file):
                raise InputError(
                    f"{file} was not written by ridgelab, or is damaged, and would be overwritten. "
                    "Move or delete it, or set results to another folder."
                )

    def begin(self) -> None:
        """Before the first copy, delete what another config or other code published.

        So no two runs are mixed.
        """
        if self.has_published:
            return
        self.has_published = True
        wanted = self.plan.wanted(self.plan.config)
        for path in self.plan.outputs:
            if is_signed(self.root / path) and not (path in wanted and self.is_current(path)):
                (self.root / path).unlink()

    def prune(self) -> str:
        """Delete the cache files that the config does not use, and say how many there were."""
        used = {self.cache / str(file) for file in self.plan.used(self.plan.config)}
        count = 0
        size = 0
        for folder in self._key_folders():
            unused = {path for path in folder.glob("*") if path not in used and is_signed(path)}
            for path in unused.union(folder.glob(SCRATCH_FILES)):
                count += 1
                size += path.lstat().st_size
                path.unlink()
            with suppress(OSError):  # it still holds something
                folder.rmdir()
        return (
            f"Removed {count:,} cache files ({size / 1e6:,.1f} MB) that this config does not use."
        )

    def _key_folders(self) -> list[Path]:
        folders = (folder for step in self.plan.steps for folder in self.cache.glob(f"{step}/*"))
        return [each for each in folders if KEY.fullmatch(each.name) and not each.is_symlink()]


def publish(twin: Path, path: Path) -> None:
    """Copy a cache file to where users read it. A table is first checked for damage."""
    if twin.suffix == ".parquet":
        discarding_if_damaged = load(Code("engine.entries:discarding_if_damaged"))
        read_metadata = load(Code("engine.tables:read_metadata"))
        with discarding_if_damaged(twin):
            read_metadata(twin)
    with replacing(path) as scratch:
        shutil.copyfile(twin, scratch)
