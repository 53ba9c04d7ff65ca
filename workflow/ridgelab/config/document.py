"""config.yaml and the manual's key tables, from the schema. `make docs` runs this."""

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
MARK = "<!-- `make docs` writes the rest of this page from config/schema.py. -->\n"
HEAD = "| Key | Default | Meaning | Allowed |\n|---|---|---|---|"
COMMENTS_AT = 30


def config_file() -> str:
    """Return config.yaml: every key at its default, with its meaning as a comment."""
    lines = [line for name, field in keys_of(Config) for line in _commented(name, field)]
    return OPENING + "\n".join([*lines, ""])


def manual(page: str) -> str:
    """Return the manual's page with its tables written anew."""
    top_level = [HEAD]
    sections = []
    for name, field in keys_of(Config):
        if is_section(field):
            sections += ["", f"## {name}", "", field.__doc__, "", HEAD]
        elif "." in name:
            sections.append(_row(name, field))
        else:
            top_level.append(_row(name, field))
    opening = page.partition(MARK)[0] + MARK
    return "\n".join([opening, *top_level, *sections, ""])


def _spelt(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=999)[1:-2]


def _row(name: str, field: Any) -> str:
    meaning = " ".join(field.description.split())
    return f"| `{name}` | `{_spelt(field.default)}` | {meaning} | {allowed_by(field)} |"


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
    if len(line) < COMMENTS_AT:
        for part in textwrap.wrap(words, 98 - COMMENTS_AT):
            yield f"{line:<{COMMENTS_AT}}# {part}"
            line = ""
    else:
        yield from (f"{indent}# {part}" for part in textwrap.wrap(words, 94))
        yield from textwrap.wrap(line, 100, subsequent_indent=" " * (len(indent + name) + 3))


if __name__ == "__main__":
    Path("config.yaml").write_text(config_file(), encoding="utf-8")
    page = Path("docs/config.md")
    page.write_text(manual(page.read_text(encoding="utf-8")), encoding="utf-8")
