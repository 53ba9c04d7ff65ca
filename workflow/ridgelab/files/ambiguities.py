"""Everything that is ambiguous in a file, refused at once with a command that settles it."""

import os
import re
import shlex
from dataclasses import dataclass, field

from ridgelab.errors import InputError

COMMAND = "RIDGELAB_COMMAND"
"""The environment variable in which `ridgelab` leaves the line that was typed."""
MOST_SHOWN = 12

Flag = tuple[str, str | None]
"""An option of the command line without its dashes, and its value if it takes one."""


@dataclass
class Problems:
    """`command` serves where Snakemake was started directly.

    `lists` has the present values of the options that can be repeated, which a flag would replace.
    """

    file: str
    command: str = ""
    lists: dict[str, list[str]] = field(default_factory=dict)
    found: dict[str, list[Flag] | None] = field(default_factory=dict)

    def add(self, text: str, *flags: Flag) -> None:
        """With no flags, only an edit to the file or to the command can mend the problem."""
        self.found[text] = list(flags) or None

    def refuse(self) -> None:
        if not self.found:
            return
        texts = list(self.found)
        if len(texts) > 1:
            more = [f"… and {len(texts) - MOST_SHOWN:,} more."] * (len(texts) > MOST_SHOWN)
            texts = [f"{self.file} has {len(texts):,} problems:", *texts[:MOST_SHOWN], *more]
        advice = ""
        if (command := os.environ.get(COMMAND, self.command)) and all(self.found.values()):
            flags = [flag for some in self.found.values() for flag in some or ()]
            kept = [(n, value) for n in dict(flags) for value in self.lists.get(n, ())]
            if "target" in dict(flags):  # which is to replace the one that was typed
                command = re.sub(r" --target[= ]('[^']*'|\S+)", "", command)
            words = (_spelt(*flag) for flag in dict.fromkeys([*kept, *flags]))
            added = " ".join(word for word in words if f" {word} " not in f"{command} ")
            each = " in each" * (len(texts) > 1)
            advice = f"\nTo go on with the first choice{each}:\n  {command} {added}"
        raise InputError("\n- ".join(texts) + advice)

    def stop(self, text: str, *flags: Flag) -> None:
        """Refuse now, since nothing more can be read."""
        self.add(text, *flags)
        self.refuse()


def _spelt(name: str, value: str | None) -> str:
    if value is None:
        return f"--{name}"
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
