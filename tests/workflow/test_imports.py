"""The imports that a fingerprint follows are those that Python would run."""

import pytest

from ridgelab.workflow import fingerprint
from ridgelab.workflow.fingerprint import PACKAGE, imported_names, imported_names_of_formatted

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


@pytest.mark.parametrize(("source", "names"), SOURCES.values(), ids=SOURCES)
def test_imports_are_found_however_they_are_written(source, names):
    assert imported_names(source.encode()) == names


def test_the_quick_scan_of_the_package_finds_what_python_does():
    sources = [path.read_bytes() for path in PACKAGE.rglob("*.py")]
    assert len(sources) > 100
    for source in sources:
        assert sorted(imported_names_of_formatted(source)) == sorted(imported_names(source))


@pytest.mark.parametrize("place", ["lib/python3.11/site-packages/ridgelab/step.py", "plugin.py"])
def test_libraries_beside_the_installed_package_are_not_its_source(tmp_path, monkeypatch, place):
    installed = tmp_path / "lib" / "python3.11" / "site-packages"
    for file in (installed / "ridgelab" / "helper.py", installed / "numpy" / "__init__.py"):
        file.parent.mkdir(parents=True)
        file.touch()
    (tmp_path / place).write_text("import numpy\nfrom ridgelab.helper import help\n")
    monkeypatch.setattr(fingerprint, "PACKAGE", installed / "ridgelab")
    monkeypatch.syspath_prepend(installed)

    found = fingerprint.imports(tmp_path / place)
    assert found.files == {installed / "ridgelab" / "helper.py"}
    assert found.packages == {"numpy"}
