"""Turn `ridgelab run` into a Snakemake command line, passing on whatever is not ours."""

import json
import re
from pathlib import Path
from typing import Any

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm")
SETS_CORES = re.compile(r"--(cores|jobs|profile|executor)(=|$)|-[a-zA-Z]*[cj](\d*|all)$")


def workflow_folder() -> Path:
    """Return the folder with the Snakefile: beside the package in a wheel, or the checkout."""
    beside = Path(__file__).parents[1]
    return (
        beside / "ridgelab_workflow" if (beside / "ridgelab_workflow").is_dir() else beside.parent
    )


def snakemake_arguments(data: dict[str, Any], results: str | None, others: list[str]) -> list[str]:
    """`data` holds the keys of that section which were given as flags."""
    words, settings = _take_settings([part for word in others for part in _detached(word)])
    if table := _table(words, "target" in data):
        words.remove(table)
        data = data | {"path": table}
    # Snakemake parses these as YAML. JSON's quotes keep a column called "a: b" as text, and the
    # slash does the same for a folder called 1.10.
    settings += [f"data={json.dumps(data, ensure_ascii=False)}"] if data else []
    settings += [] if results is None else [f"results={Path(results)}/"]
    ours = ["--config", *settings] if settings else []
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
            settings.append(
                f"{section}={''.join(f'{{{key}: ' for key in keys)}{value}{'}' * len(keys)}"
            )
        elif not (inside := word in ("--config", "-C")):
            rest.append(word)
    return rest, settings


def _detached(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith(("--config=", "--profile=")) else [word]


def _table(words: list[str], has_target: bool) -> str | None:
    """Tell TABLE from Snakemake's options and targets, such as `ridge` or a file of the results."""
    tables = [word for word in words if word.lower().endswith(TABLE_SUFFIXES) and word[0] != "-"]
    if not words:
        return None
    first = Path(words[0])
    if not has_target:
        return words[0] if words[0] in tables and first.parent.name != "tables" else None
    names_a_file = not words[0].startswith("-") and (first.suffix or first.is_file())
    return words[0] if names_a_file else next(iter(tables), None)
