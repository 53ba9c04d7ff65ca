"""config.yaml, which is the reference of every key, from the schema. `make docs` runs this."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ridgelab.config.schema import Config
from ridgelab.config.validate import allowed_by, is_section, keys_of

OPENING = """\
# The reference study. Edit and run again: only what changed is redone. See docs/config.md.
# Any grid may be a list, {start: 0.1, stop: 0.9, step: 0.1}, or
# {start: 0.01, stop: 10, num: 50, log: true}.
"""
COMMENTS_AT = 30
PLAIN_FROM_THE_DEFAULT = ("a list", "true or false")


def config_file() -> str:
    """Return config.yaml: every key at its default, with its meaning as a comment."""
    lines = [line for name, field in keys_of(Config) for line in _commented(name, field)]
    return OPENING + "\n".join([*lines, ""])


def _spelt(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=999)[1:-2]


def _commented(dotted: str, field: Any) -> Iterator[str]:
    indent = "  " * dotted.count(".")
    name = dotted.rpartition(".")[2]
    if is_section(field) or not indent:
        yield ""
    if is_section(field):
        line = f"{indent}{name}:"
        words = field.__doc__
    else:
        line = f"{indent}{name}: {_spelt(field.default)}"
        words = field.description
        if (allowed := allowed_by(field)) not in PLAIN_FROM_THE_DEFAULT:
            words += f" Allowed: {allowed}."
    if len(line) < COMMENTS_AT:
        for part in textwrap.wrap(words, 98 - COMMENTS_AT):
            yield f"{line:<{COMMENTS_AT}}# {part}"
            line = ""
    else:
        yield from (f"{indent}# {part}" for part in textwrap.wrap(words, 94))
        yield from textwrap.wrap(line, 100, subsequent_indent=" " * (len(indent + name) + 3))


if __name__ == "__main__":
    Path("config.yaml").write_text(config_file(), encoding="utf-8")
