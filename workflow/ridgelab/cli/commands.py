"""The `ridgelab` command."""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from ridgelab import __version__
from ridgelab.cli.launch import snakemake_arguments
from ridgelab.config.schema import MISSING, Data
from ridgelab.engine.fingerprint import workflow_folder
from ridgelab.errors import InputError
from ridgelab.files.ambiguities import COMMAND

DIALECT_FLAGS: tuple[str, ...] = (
    "separator",
    "quote",
    "decimal",
    "thousands",
    "header_row",
    "encoding",
    "sheet",
)
DIALECT_FLAGS += ("date_format", "missing", "skip_bad_lines")
RUN_FLAGS: tuple[str, ...] = (
    "id",
    "drop",
    "categorical",
    "numeric",
    "dates",
    "weights",
    "on_missing",
)
RUN_FLAGS += ("reference", "transform", "family", "exposure")
LISTS = ("target", "drop", "categorical", "numeric", "dates", "missing")


def main() -> None:
    parser = _parser()
    arguments, others = parser.parse_known_args()
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    os.environ[COMMAND] = shlex.join(["ridgelab", *sys.argv[1:]])
    try:
        if arguments.command == "run":
            data = _run_keys(arguments)
            options = snakemake_arguments(data, arguments.results, others, arguments.synthetic)
            os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options])
        print(_init() if arguments.command == "init" else _predict(arguments))
    except (InputError, OSError) as error:
        sys.exit(f"ridgelab: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ridgelab", description="Ridge regression and Armijo descent, explained."
    )
    parser.add_argument("--version", action="version", version=f"ridgelab {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    run = commands.add_parser(
        "run",
        help="run the study",
        usage="ridgelab run [TABLE --target COLUMN] [options] [any Snakemake option]",
        description="Run the study on TABLE, which may be a folder or several files. "
        "With no TABLE, do as ./config.yaml says, repeat the last run on a table, or use the "
        "reference data.",
        epilog="Set any other key with --config data.split=time. "
        "Targets: all (the default), model, ridge, tables, descent, sweep, prune. -n is a dry run.",
        allow_abbrev=False,
    )
    run.add_argument(
        "--target",
        metavar="COLUMN",
        action="append",
        help="the column to predict. May be repeated.",
    )
    run.add_argument("--results", metavar="DIR", help="where every output goes (default: results)")
    run.add_argument(
        "--synthetic", action="store_true", help="let synthetic data replace a table's results"
    )

    commands.add_parser("init", help="write a commented config.yaml to edit")

    predict = commands.add_parser("predict", help="apply a study's model to a new table")
    predict.add_argument("results", metavar="RESULTS", type=Path, help="a study's results folder")
    predict.add_argument("table", metavar="TABLE", type=Path)
    predict.add_argument(
        "--output", metavar="FILE", type=Path, required=True, help="CSV, TSV, Parquet or xlsx"
    )
    predict.add_argument("--id", metavar="COLUMN", help="a column to copy to the predictions")
    for command, names in ((run, RUN_FLAGS + DIALECT_FLAGS), (predict, DIALECT_FLAGS)):
        for name in names:
            field = Data.model_fields[name]
            words = " ".join(str(field.description).split()).replace("%", "%%")
            kind: Any = {"metavar": "X", "action": "append" if name in LISTS else "store"}
            kind = {"action": "store_true", "default": None} if field.annotation is bool else kind
            command.add_argument(
                _flag(name), help=words + " May be repeated." * (name in LISTS), **kind
            )
    return parser


def _run_keys(arguments: argparse.Namespace) -> dict[str, Any]:
    data = _given(arguments, "target", *RUN_FLAGS, *DIALECT_FLAGS)
    if len(targets := list(dict.fromkeys(data.get("target", ())))):
        data["target"] = targets if len(targets) > 1 else targets[0]
    return data | ({"missing": MISSING + data["missing"]} if "missing" in data else {})


def _init() -> str:
    try:
        with Path("config.yaml").open("xb") as file:
            file.write((workflow_folder() / "config.yaml").read_bytes())
    except FileExistsError:
        raise InputError("config.yaml already exists here, and was left as it is.") from None
    return "Wrote config.yaml. Edit it, then type `ridgelab run`."


def _predict(arguments: argparse.Namespace) -> str:
    from ridgelab.cli.predict import predict  # the other commands need no numerics

    spelling = _given(arguments, *DIALECT_FLAGS)
    try:
        return predict(arguments.results, arguments.table, arguments.output, spelling, arguments.id)
    except InputError as error:
        keys = rf"\bdata\.({'|'.join(DIALECT_FLAGS)})\b"
        raise InputError(re.sub(keys, lambda key: _flag(key[1]), str(error))) from None


def _given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
