"""Turn `ridgelab run` into a Snakemake command line, passing on whatever is not ours."""

import json
import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

from ridgelab.cli.words import TARGETS, CommandLine, config_to_repeat, sort_words
from ridgelab.errors import InputError
from ridgelab.workflow.fingerprint import workflow_folder

SETS_CORES = re.compile(r"--(cores|jobs|executor)(=|$)|-[a-zA-Z]*[cj](\d*|all)$")
PROFILE_OPTIONS = ("--profile", "--workflow-profile")
PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"
DEFAULT_PROFILE = Path("profiles", "default")


def snakemake_arguments(
    data: dict[str, Any],
    results: str | None,
    others: list[str],
    synthetic: bool = False,
    ridge: dict[str, Any] | None = None,
    fit: bool = False,
) -> list[str]:
    """Return the arguments to start Snakemake with.

    `data` and `ridge` hold the keys of those sections which were given as flags, and `others` the
    words that are no flags of ours. `fit` makes the model's page, and lets the data choose effects.
    """
    words = sort_words(others, has_target="target" in data)
    config_files = words.config_files
    if words.tables:
        data = data | {"path": _data_path(words)}
    elif not synthetic and "--unlock" not in words.rest:
        last = config_to_repeat(words, results)
        if last:
            config_files = [str(last)]

    if "target" in data and not (words.tables or config_files or words.settings):
        _refuse_a_mistyped_folder(others)

    arguments = []
    settings = words.settings + _settings_of_flags(data, results)
    if ridge:
        settings.append(f"ridge={json.dumps(ridge)}")
    if fit:
        settings[:0] = ["ridge={effects: auto}", "data={binary: true}"]
        words.rest.insert(0, "model")
    if settings:
        arguments += ["--config", *settings]
    if config_files:
        arguments += ["--configfile", *config_files]
    # This option ends those lists, which would otherwise take in a target.
    arguments += ["--snakefile", str(workflow_folder() / "Snakefile")]
    arguments += _with_profiles(words.rest)
    if not _has_cores(arguments):
        arguments = ["--cores", "all", *arguments]
    return arguments


def _refuse_a_mistyped_folder(words: list[str]) -> None:
    """Refuse a first word that names no file and no target.

    It would be passed on as a rule, and the table seem left out.
    """
    is_unknown = words and not words[0].startswith("-") and words[0] not in TARGETS
    is_configured = Path("config.yaml").exists() or any(word.startswith("-") for word in words)
    if is_unknown and not is_configured:
        raise InputError(f"There is no file or folder {words[0]!r} in {Path.cwd()}.")


def _data_path(words: CommandLine) -> str | list[str]:
    """Return the value of data.path. A table is found from where it was typed."""
    paths = words.tables
    if words.directory:
        paths = [str(Path(path).absolute()) for path in paths]
    return paths if len(paths) > 1 else paths[0]


def _settings_of_flags(data: dict[str, Any], results: str | None) -> list[str]:
    """Write our flags as settings of --config, which Snakemake parses as YAML.

    JSON's quotes keep a column called "a: b" as text, as the slash does a folder called 1.10.
    """
    settings = []
    if data:
        settings.append(f"data={json.dumps(data, ensure_ascii=False)}")
    if results is not None:
        settings.append(f"results={Path(results)}/")
    return settings


def _with_profiles(words: list[str]) -> list[str]:
    """Name every profile that applies, by a path at which Snakemake finds it."""
    if "--profile" not in words and os.environ.get(PROFILE_VARIABLE):
        words = ["--profile", os.environ[PROFILE_VARIABLE], *words]
    if "--workflow-profile" not in words:
        # Snakemake would take any folder called `default` for a profile.
        has_default = any(DEFAULT_PROFILE.glob("*.yaml"))
        words = ["--workflow-profile", str(DEFAULT_PROFILE) if has_default else "none", *words]
    return [
        _own_or_packaged(word) if before == "--profile" else word
        for before, word in zip(["", *words], words, strict=False)
    ]


def _own_or_packaged(profile: str) -> str:
    packaged = workflow_folder() / profile
    if profile.startswith("profiles/") and not Path(profile).exists() and packaged.exists():
        return str(packaged)
    return profile


def _has_cores(arguments: list[str]) -> bool:
    """Say whether the user has chosen how many jobs run, or where. A flag would overrule that."""
    if any(map(SETS_CORES.match, arguments)):
        return True
    profiles = {value for option, value in pairwise(arguments) if option in PROFILE_OPTIONS}
    if profiles <= {"none"}:
        return False
    from ridgelab.workflow.snakemake_patches import profiles_set_cores

    return profiles_set_cores(arguments)
