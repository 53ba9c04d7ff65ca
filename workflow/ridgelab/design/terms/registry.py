"""Turn terms into the plain values that a saved model holds, and back. A model holds no code."""

from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from ridgelab.design.terms.term import Term
from ridgelab.errors import InputError
from ridgelab.workflow.entries import as_type

KINDS = {file.stem for file in Path(__file__).parent.glob("*.py")} - {
    "__init__",
    "registry",
    "term",
}


def as_saved(value: Any) -> Any:
    """Return a term, or any part of one, as values that JSON can hold."""
    if isinstance(value, list) and value and isinstance(value[0], Term):
        return list(map(as_saved, value))
    if not is_dataclass(value):
        return value
    saved = {field.name: as_saved(getattr(value, field.name)) for field in fields(value)}
    return {"kind": value.kind, **saved} if isinstance(value, Term) else saved


def from_saved(saved: Any) -> Any:
    """Return the term that `as_saved` described. A kind's class is named like its file."""
    if isinstance(saved, list) and saved and isinstance(saved[0], dict):
        return list(map(from_saved, saved))
    if not isinstance(saved, dict):
        return saved
    values = {name: from_saved(value) for name, value in saved.items()}
    kind = values.pop("kind", None)
    if kind is None:
        return values
    if kind not in KINDS:
        raise InputError(f"The model has a term of the kind {kind!r}, which a newer ridgelab made.")
    module = import_module(f"ridgelab.design.terms.{kind}")
    return as_type(getattr(module, kind.title().replace("_", "")))(values)
