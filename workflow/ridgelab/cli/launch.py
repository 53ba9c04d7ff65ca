"""Turn `ridgelab run` into a Snakemake command line, passing on whatever is not ours."""

import json
import re
import shlex
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import yaml

from ridgelab.engine.fingerprint import workflow_folder
from ridgelab.errors import InputError
from ridgelab.files.source import TABLE_SUFFIXES, identify

TARGETS = ("all", "model", "ridge", "tables", "descent", "sweep", "design_matrix", "prune")
CONFIG_FILE = ("--configfile", "--configfiles")
SETS_CORES = re.compile(r"--(cores|jobs|profile|executor)(=|$)|-[a-zA-Z]*[cj](\d*|all)$")


def snakemake_arguments(
    data: dict[str, Any], results: str | None, others: list[str], synthetic: bool = False
) -> list[str]:
    """`data` holds the keys of that section which were given as flags."""
    words, settings = _take_settings([part for word in others for part in _detached(word)])
    words, files = _take_config_files(words)
    folder = next((b for a, b in pairwise(words) if a in ("--directory", "-d")), None)
    if table := _table(words, "target" in data):
        place = words.index(table)
        tables = [table, *takewhile(_is_another_table, words[place + 1 :])]
        del words[place : place + len(tables)]
        paths = [str(Path(each).absolute()) if folder else each for each in tables]
        data = data | {"path": paths if paths[1:] else paths[0]}
    elif not (synthetic or "--unlock" in words):
        files = _last_run(Path(folder or ""), results, files, settings) or files
    # Snakemake parses these as YAML. JSON's quotes keep a column called "a: b" as text, and the
    # slash does the same for a folder called 1.10.
    settings += [f"data={json.dumps(data, ensure_ascii=False)}"] if data else []
    settings += [] if results is None else [f"results={Path(results)}/"]
    ours = ["--config", *settings] if settings else []
    ours += ["--configfile", *files] if files else []
    if not any(word.startswith("--workflow-profile") for word in words):
        # Snakemake would take any folder called `default` for a profile.
        profile = Path("profiles", "default")
        ours += ["--workflow-profile", str(profile) if any(profile.glob("*.yaml")) else "none"]
    ours += [] if any(map(SETS_CORES.match, words)) else ["--cores", "all"]
    for place, word in enumerate(words[1:], 1):
        if (
            words[place - 1] == "--profile"
            and word.startswith("profiles/")
            and not Path(word).exists()
        ):
            words[place] = str(workflow_folder() / word)
    return [*ours, "--snakefile", str(workflow_folder() / "Snakefile"), *words]


def _take_settings(words: list[str]) -> tuple[list[str], list[str]]:
    """Gather every --config, since Snakemake keeps only the last, and nest dotted keys."""
    rest, settings, inside = [], [], False
    for word in words:
        if inside and (setting := re.fullmatch(r"(\w[\w.]*)=(.*)", word, re.DOTALL)):
            (section, *keys), value = setting[1].split("."), setting[2]
            if keys and not re.match(r"[\[{'\"].*[\]}'\"]$", value, re.DOTALL):
                value = json.dumps(value, ensure_ascii=False)  # such as ? or %d, which YAML refuses
            settings.append(
                f"{section}={''.join(f'{{{key}: ' for key in keys)}{value}{'}' * len(keys)}"
            )
        elif not (inside := word in ("--config", "-C")):
            rest.append(word)
    return rest, settings


def _take_config_files(words: list[str]) -> tuple[list[str], list[str]]:
    """Snakemake would take every word after --configfile for a file, a target too."""
    rest, files, after = [], [], ""
    for word in words:
        if after in CONFIG_FILE or (after == "file" and word.endswith((".yaml", ".yml", ".json"))):
            if not Path(word).is_file():
                raise InputError(f"--configfile: there is no file {word!r}.")
            files.append(word)
            after = "file"
        elif (after := word) not in CONFIG_FILE:
            rest.append(word)
    return rest, files


def _last_run(
    folder: Path, results: str | None, files: list[str], settings: list[str]
) -> list[str]:
    """Return the last run's config, if synthetic data would replace the model of a table."""
    own = [folder / "config.yaml", *map(Path, files)]
    shipped = (workflow_folder() / "config.yaml").read_bytes()
    edited = [path for path in own if path.is_file() and path.read_bytes() != shipped]
    layers = [_keys(shipped), *(_keys(path.read_bytes()) for path in edited)]
    layers += [_keys(setting.replace("=", ": ", 1)) for setting in settings]
    chosen = [layer["results"] for layer in layers if layer.get("results")] + [results] * bool(
        results
    )
    last = folder / Path(str((chosen or ["results"])[-1])).expanduser() / "resolved_config.yaml"
    if any(map(_names_data, layers)) or not last.is_file():
        return []
    if not (table := _table_of(_keys(last.read_bytes()))):
        return []
    first = table if isinstance(table, str) else table[0]
    if edited or (
        results and not _is_same_table(folder / first, last.with_name("provenance.json"))
    ):
        doubt = f"{edited[-1]} names no table" if edited else "that may mean another file from here"
        raise InputError(
            f"{last.parent} holds a study of {table}, and {doubt}. Type\n"
            f"  ridgelab run --configfile {shlex.quote(str(last))}\n"
            "to repeat that study, or add --synthetic to replace it with one of synthetic data."
        )
    print(
        f"Repeating the study of {table} in {last.parent}; --synthetic would replace it.",
        flush=True,
    )
    return [str(last)]


def _is_same_table(table: Path, provenance: Path) -> bool:
    hashes = table.is_file() and provenance.is_file()
    return table.is_absolute() or (
        hashes and identify(table).sha256 in provenance.read_text("utf-8")
    )


def _keys(text: str | bytes) -> dict[str, Any]:
    try:
        keys = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"The config is not valid YAML: {error}") from None
    return keys if isinstance(keys, dict) else {}


def _names_data(keys: dict[str, Any]) -> bool:
    problem = isinstance(keys.get("data"), dict) and keys["data"].get("problem")
    return bool(_table_of(keys) or (isinstance(problem, dict) and problem.get("name")))


def _table_of(keys: dict[str, Any]) -> Any:
    return isinstance(keys.get("data"), dict) and keys["data"].get("path")


def _detached(word: str) -> list[str]:
    if re.match(r"-d[^-]", word):
        return ["-d", word[2:].removeprefix("=")]
    return (
        word.split("=", 1)
        if word.startswith(("--config=", "--configfile=", "--profile=", "--directory="))
        else [word]
    )


def _table(words: list[str], has_target: bool) -> str | None:
    """Tell TABLE from Snakemake's options and targets, such as `ridge` or a file of the results."""
    tables = [word for word in words if word.lower().endswith(TABLE_SUFFIXES) and word[0] != "-"]
    if not words:
        return None
    first = Path(words[0])
    if not has_target:
        return words[0] if words[0] in tables and first.parent.name != "tables" else None
    is_there = first.is_file() or (words[0] not in TARGETS and (first.is_dir() or "*" in words[0]))
    names_a_table = not words[0].startswith("-") and (first.suffix or is_there)
    return words[0] if names_a_table else next(iter(tables), None)


def _is_another_table(word: str) -> bool:
    """The shell has turned a pattern into its files."""
    path = Path(word)
    return word.lower().endswith(TABLE_SUFFIXES) and path.is_file() and path.parent.name != "tables"
