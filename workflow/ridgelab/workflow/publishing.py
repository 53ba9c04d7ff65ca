"""The files that users read are copies of cache files, made once a run has computed them all.

So a run that fails changes none of them, and one is current exactly if it equals its twin.
"""

import filecmp
import json
import re
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import filterfalse
from pathlib import Path, PurePath
from typing import Any, Protocol

from ridgelab.errors import InputError, listed
from ridgelab.wording import counted, joined
from ridgelab.workflow import earlier
from ridgelab.workflow.atomic import SCRATCH_FILES, is_signed, replacing, write_file
from ridgelab.workflow.console import say
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load
from ridgelab.workflow.plan import Plan

KEY = re.compile(r"[0-9a-f]{16}")
MOST_NAMED = 3
PROVENANCE = "provenance.json"
RECORD = "published.txt"


class Publisher:
    """Keeps the folder `root`, which is the plan's results under any prefix of a module."""

    def __init__(self, plan: Plan, root: Path) -> None:
        self.plan = plan
        self.root = root
        self.cache = root / "cache"
        self.has_published = False

        self.asked: set[str] = set()
        """What the run's targets stand for. The one job that copies the provenance copies these."""

        self.by_name: set[str] = set()
        """What has a job of its own, since the command or a user's rule names it."""

        self._recording = threading.Lock()

    def twin(self, path: str) -> Path:
        """Return the cache file of which a published one is to be a copy."""
        return self.cache / str(self.plan.twin(path, self.plan.config))

    def is_current(self, path: str) -> bool:
        """Say whether a published file is what this config and code make."""
        try:
            return filecmp.cmp(self.root / path, self.twin(path), shallow=False)
        except (FileNotFoundError, InputError):  # it is yet to be made, or the config turns it off
            return False

    def path_of(self, file: Path) -> str | None:
        """Return the path within the results of a file, however it is spelt, if it is an output."""
        real = file.resolve()
        for folder in self._folders:
            path = (folder / real.name).as_posix()
            if self._pattern.fullmatch(path) and real.parent == (self.root / folder).resolve():
                return path
        return None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.plan.pattern())

    @cached_property
    def _folders(self) -> set[PurePath]:
        return {PurePath(path).parent for path in (*self.plan.outputs, *self.plan.on_request)}

    def present(self) -> list[str]:
        """Return the paths at which the folder has an output, or a stranger's file in its place."""
        found = (
            each / file.name for each in self._folders for file in (self.root / each).glob("*")
        )
        paths = filter(self._pattern.fullmatch, map(PurePath.as_posix, found))
        return sorted(path for path in paths if (self.root / path).is_file())

    def _is_ours(self, path: str) -> bool:
        """Say whether we wrote a file. One that was saved again may have lost its signature."""
        file = self.root / path
        return is_signed(file) or (file.is_file() and path in self._recorded())

    def _recorded(self) -> set[str]:
        """Return the paths that were published, and have not been moved since."""
        record = self.cache / RECORD
        return set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()

    def _record(self, added: Iterable[str] = (), removed: Iterable[str] = ()) -> None:
        with self._recording:
            paths = self._recorded().union(added).difference(removed)
            write_file(self.cache / RECORD, "\n".join(sorted(paths)))

    def _is_outdated(self, path: str) -> bool:
        """Say whether an output must go. If its twin was deleted, the last run's keys tell."""
        if self.is_current(path):
            return False
        try:
            twin = self.plan.twin(path, self.plan.config)
        except InputError:
            return True
        is_known = twin.key in self._last_run.get("keys", {}).values()
        return self.twin(path).exists() or not (is_known and is_signed(self.root / path))

    @cached_property
    def _last_run(self) -> dict[str, Any]:
        """The provenance as this run found it, unless that is absent or was spoilt."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.root / PROVENANCE).read_bytes()))
        return {}

    def refuse_to_replace(self, sources: Iterable[Path]) -> None:
        """Refuse a user's table that is among the outputs, the earlier ones, or the cache."""
        moved = (each.folder for each in earlier.sets(self.root))
        folders = {each.resolve() for each in (self.cache, *moved)}
        for source in sources:
            if self.path_of(source) or folders & set(source.resolve().parents):
                raise InputError(
                    f"{source} is an output in {self.root}, which this run would replace. "
                    "Copy it elsewhere, or set results to another folder."
                )

    def refuse_to_overwrite(self, paths: Iterable[str]) -> None:
        """Refuse a stranger's file in an output's place, before Snakemake deletes it for a job."""
        for path in paths:
            if (self.root / path).exists() and not self._is_ours(path):
                raise InputError(
                    f"{self.root / path} was not written by ridgelab, or is damaged, and would be "
                    "overwritten. Move or delete it, or set results to another folder."
                )

    def begin(self) -> None:
        """Before the first copy, move aside what is out of date or was edited, and say so.

        So no two runs are mixed, and nothing is lost.
        """
        if self.has_published:
            return
        for path in filterfalse(self.is_current, self.asked | self.by_name):
            if self.twin(path).exists():
                _require_whole(self.twin(path))
        self.has_published = True
        outdated = [path for path in self.present() if self._is_outdated(path)]
        if outdated := list(filter(self._is_ours, outdated)):
            what = self._described(outdated)
            folder = earlier.keep(self.root, outdated)
            self._record(removed=outdated)
            say(f"Moved {what} to {folder}. The target `prune` deletes all earlier outputs.")

    def _described(self, outdated: list[str]) -> str:
        """Count some outputs, and name those that a user would miss most."""
        names = [path for path in outdated if path.endswith(".html")]
        if not set(outdated).isdisjoint(earlier.MODELS):
            names.insert(0, f"the model{self._of_target()}")
        if len(outdated) <= MOST_NAMED:
            return f"the earlier {joined(outdated)}"
        among = f", among them {joined(names)}," if names else ""
        return f"{len(outdated):,} earlier outputs{among}"

    def _of_target(self) -> str:
        """Name what the last run predicted, if that was a table's column."""
        with suppress(LookupError, TypeError):
            target = self._last_run["config"]["data"]["target"]
            names = [target] if isinstance(target, str) else list(target)
            return f" of {listed([repr(name) for name in names], MOST_NAMED)}" if names else ""
        return ""

    def copy(self, path: str) -> None:
        """Copy a file out of the cache. With the provenance go all that the targets asked for."""
        others = sorted(self.asked - self.by_name) if path == PROVENANCE else []
        # Snakemake's --until and --omit-from leave some of them unmade.
        absent = [each for each in others if not (self.root / each).exists()]
        paths = [*(each for each in absent if self.twin(each).exists()), path]
        self._record(added=paths)
        for each in paths:
            publish(self.twin(each), self.root / each)
        if path not in self.plan.outputs and (why := _require_whole(self.twin(path)).get("empty")):
            say(f"Warning: {self.root / path} has no rows. {why}")

    def prune(self) -> str:
        """Delete the earlier outputs and the cache files that are not used, and count them."""
        current = filter(self.is_current, self.present())
        used = {self.cache / str(file) for file in self.plan.used(self.plan.config, current)}
        sizes = []
        for folder in self._key_folders():
            unused = {path for path in folder.glob("*") if path not in used and is_signed(path)}
            for path in unused.union(folder.glob(SCRATCH_FILES)):
                sizes.append(path.lstat().st_size)
                path.unlink()
            with suppress(OSError):  # it still holds something
                folder.rmdir()
        keys = {folder.name for folder in self._key_folders()}
        for log in self.cache.glob("logs/*.log"):
            if (key := KEY.match(log.name)) and key[0] not in keys:
                log.unlink()
        moved = earlier.clear(self.root)
        return (
            f"Removed {counted(len(sizes), 'cache file')} that this config does not use, and "
            f"{counted(len(moved), 'earlier output')}: {sum(sizes + moved) / 1e6:,.1f} MB in all."
        )

    def _key_folders(self) -> list[Path]:
        folders = self.cache.glob("*/*")  # also of the rules that an earlier release had
        return [each for each in folders if KEY.fullmatch(each.name) and not each.is_symlink()]


def _require_whole(twin: Path) -> dict[str, Any]:
    """Check a table for damage, and return what it says of itself."""
    if twin.suffix != ".parquet":
        return {}
    discarding_if_damaged = load(Code("workflow.entries:discarding_if_damaged"))
    read_metadata = load(Code("workflow.tables:read_metadata"))
    with discarding_if_damaged(twin):
        return read_metadata(twin)


def publish(twin: Path, path: Path) -> None:
    """Copy a cache file to where users read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        shutil.copyfile(twin, scratch)


class Guest(Protocol):
    """One use of the workflow, of which a user's Snakefile may have several."""

    plan: Plan
    publisher: Publisher

    def check(self) -> None:
        """Refuse what the run would lose or ignore, before any job is planned."""

    def succeed(self) -> None:
        """End a run in which no job failed."""


class Guests(dict[Path, Any]):
    """Each guest, by its cache folder."""

    def of(self, rule: Any) -> Guest | None:
        """Return a rule's guest, or None for a user's own. Each of ours logs in its cache."""
        if not rule.log:
            return None
        cache = rule.log[0].rpartition("/logs/")[0]
        return self.get(Path(cache))


def is_copy(job: Any) -> bool:
    """Say whether a job of a guest copies a file from the cache to where users read it."""
    return "published" in job.wildcards_dict
