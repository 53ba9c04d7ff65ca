"""The imports that a fingerprint follows are those that Python would run."""

import pytest

from ridgelab.engine import imports
from ridgelab.engine.imports import imported_names

SOURCES = {
    "aliases": ("import a.b as c, d", ["a.b", "d"]),
    "relative": ("from . import a\nfrom ..b.c import d", [".a", "..b.c.d"]),
    "after a # in a text": ("colour = '#fff'; import a", ["a"]),
    "without spaces": ("from.a import(b)", [".a.b"]),
    "over several lines": ("from a \\\n  import b", ["a.b"]),
    "not in ASCII": ("import größe", ["größe"]),
    "nested": ("def f():\n try: import a\n except OSError:\n  import b", ["a", "b"]),
    "in a docstring": ('"""\nimport a\n"""', []),
    "not Python": ("import a\ndef f(:", []),
}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("source", "names"), SOURCES.values(), ids=SOURCES)
def test_imports_are_found_however_they_are_written(tmp_path, source, names):
    assert imported_names(source.encode()) == names
    assert not list(tmp_path.iterdir())


def test_a_source_is_parsed_once_and_again_if_the_answer_is_damaged(tmp_path, monkeypatch):
    (tmp_path / ".snakemake").mkdir()
    assert imported_names(b"import a") == ["a"]
    (memo,) = imports.REMEMBERED.iterdir()
    memo.write_text('["')
    assert imported_names(b"import a") == ["a"]
    assert imported_names(b"import b") == ["b"]
    monkeypatch.delattr(imports, "_parse")
    assert imported_names(b"import a") == ["a"]
