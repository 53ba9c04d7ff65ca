"""Everything that is ambiguous in a file, refused at once with a command that settles it."""

import os
import shlex
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NoReturn

from ridgelab.errors import InputError, listed

COMMAND = "RIDGELAB_COMMAND"
"""The environment variable in which `ridgelab` leaves the line that was typed."""

MOST_SHOWN = 12

FOR_EVERY_FILE = {"date-format", "decimal"}
"""One file of several cannot tell what these options should be."""

Flag = tuple[str, str | None]
"""An option of the command line without its dashes, and its value if it takes one."""


@dataclass
class Problem:
    """One cause of a refusal, worded for the first column that has it."""

    text: str

    flags: list[Flag]
    """What settles it. With none, only an edit to the file or to the command can."""

    columns: list[str]

    def __str__(self) -> str:
        if others := [repr(name) for name in self.columns[1:]]:
            return f"{self.text} The same goes for {listed(others, 4)}."
        return self.text


@dataclass
class Problems:
    """Gathers the problems of one file."""

    file: str

    command: str = ""
    """The command to extend, where Snakemake was started directly."""

    lists: dict[str, list[str]] = field(default_factory=dict)
    """The present values of the options that can be repeated, which a flag would replace."""

    is_shard: bool = False
    found: dict[Hashable, Problem] = field(default_factory=dict)

    def add(self, text: str, *flags: Flag, cause: Hashable = None, column: str = "") -> None:
        """Record a problem. Those of one `cause` are reported once, with each one's `column`."""
        problem = self.found.setdefault(cause or text, Problem(text, [], []))
        problem.flags += flags
        if column and column not in problem.columns:
            problem.columns.append(column)

    def refuse(self) -> None:
        """Raise all the problems, if there are any."""
        if self.found:
            raise self._refusal()

    def stop(self, text: str, *flags: Flag) -> NoReturn:
        """Refuse now, since nothing more can be read."""
        self.add(text, *flags)
        raise self._refusal()

    def _refusal(self) -> InputError:
        texts = list(map(str, self.found.values()))
        count = len(texts)
        if count > 1:
            texts = [f"{self.file} has {count:,} problems:", *texts[:MOST_SHOWN]]
        if count > MOST_SHOWN:
            texts.append(f"… and {count - MOST_SHOWN:,} more.")
        message = "\n- ".join(texts)
        if command := self._settling_command():
            which = "the first choice in each" if count > 1 else "the first choice"
            message += f"\nTo go on with {which}:\n  {command}"
        return InputError(message)

    def _settling_command(self) -> str:
        """Return the user's command with flags that settle every problem, if there are such."""
        command = os.environ.get(COMMAND, self.command)
        if not command or not all(problem.flags for problem in self.found.values()):
            return ""
        flags = [flag for problem in self.found.values() for flag in problem.flags]
        options = dict(flags)
        if self.is_shard and not FOR_EVERY_FILE.isdisjoint(options):
            return ""
        if "target" in options:
            command = _without_target(command)

        kept = [(option, value) for option in options for value in self.lists.get(option, ())]
        spelt = (_spelt(*flag) for flag in dict.fromkeys([*kept, *flags]))
        added = [flag for flag in spelt if f" {flag} " not in f"{command} "]
        return " ".join([command, *added])


def _without_target(command: str) -> str:
    kept = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "--target":
            next(words, None)
        elif not word.startswith("--target="):
            kept.append(word)
    return shlex.join(kept)


def _spelt(option: str, value: str | None) -> str:
    if value is None:
        return f"--{option}"
    between = "=" if value.startswith("-") else " "
    return f"--{option}{between}{shlex.quote(value)}"
