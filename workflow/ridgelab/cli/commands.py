"""The `ridgelab` command. Each subcommand has a function that declares it and one that does it."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from ridgelab import __version__
from ridgelab.cli.launch import snakemake_arguments
from ridgelab.cli.words import TARGETS
from ridgelab.config.schema import MISSING, Data, Ridge
from ridgelab.errors import InputError
from ridgelab.reading.table import COMMAND
from ridgelab.workflow.console import print_anything
from ridgelab.workflow.fingerprint import workflow_folder

RUN_FLAGS = (
    "id",
    "drop",
    "categorical",
    "numeric",
    "dates",
    "text",
    "weights",
    "on_missing",
    "reference",
    "transform",
    "family",
    "exposure",
    "trials",
    "positive",
    "power",
)
"""The keys of the config's section `data` that only `fit` and `run` have a flag for."""
DIALECT_FLAGS = (
    "separator",
    "quote",
    "decimal",
    "thousands",
    "header_row",
    "encoding",
    "sheet",
    "date_format",
    "missing",
    "skip_bad_lines",
)
"""Those that say how a file spells its table, which `predict` takes too."""
RIDGE_FLAGS = ("effects", "increasing", "decreasing", "page_rows")

A_MODEL = "a results folder, or a model's own file"

ASKS_FOR_LINES = {"--verbose", "-n", "--dry-run", "--dryrun"}
"""With one of these, `fit` shows what Snakemake says."""
REPEATABLE = ("drop", "categorical", "numeric", "dates", "text", "missing")


def main() -> None:
    """Do what the command line says, or end with a message on why not."""
    print_anything()
    parser = _parser()
    arguments, others = parser.parse_known_args()
    if others and not arguments.starts_snakemake:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.others = others
    os.environ[COMMAND] = shlex.join(["ridgelab", *sys.argv[1:]])
    try:
        arguments.perform(arguments)
    except (InputError, OSError) as error:
        sys.exit(f"ridgelab: {error}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ridgelab", description="Ridge regression and Armijo descent, explained."
    )
    parser.add_argument("--version", action="version", version=f"ridgelab {__version__}")
    parser.set_defaults(starts_snakemake=False)
    commands = parser.add_subparsers(dest="command", required=True)
    _declare_fit(commands)
    _declare_run(commands)
    _declare_init(commands)
    _declare_predict(commands)
    _declare_score(commands)
    _declare_export(commands)
    return parser


def _declare_fit(commands: Any) -> None:
    fit = commands.add_parser(
        "fit",
        help="fit the model that predicts a table's column best, and write its page",
        usage="ridgelab fit TABLE --target COLUMN [options] [any Snakemake option]",
        description="Try a straight line, curves, and pairs of columns on TABLE, and keep the "
        "simplest that predicts as well. TABLE may be a folder or several files.",
        epilog="Set any other key with --config 'ridge.linear=[age]'. --verbose shows every job.",
        allow_abbrev=False,
    )
    fit.set_defaults(perform=_fit, starts_snakemake=True)
    _add_study_flags(fit)


def _fit(arguments: argparse.Namespace) -> None:
    options = snakemake_arguments(
        data=_data_keys(arguments),
        results=arguments.results,
        others=arguments.others,
        ridge=_ridge_keys(arguments),
        fit=True,
    )
    from ridgelab.workflow.snakemake_patches import run_snakemake

    run_snakemake(options, quietly=ASKS_FOR_LINES.isdisjoint(options))


def _declare_run(commands: Any) -> None:
    run = commands.add_parser(
        "run",
        help="run the study",
        usage="ridgelab run [TABLE --target COLUMN] [options] [any Snakemake option]",
        description="Run the study on TABLE, which may be a folder or several files. "
        "With no TABLE, do as ./config.yaml says, repeat the last run on a table, or use the "
        "reference data.",
        epilog="Set any other key with --config data.split=time. "
        f"Targets: {', '.join(TARGETS)}. The default is all, and -n is a dry run.",
        allow_abbrev=False,
    )
    run.set_defaults(perform=_run, starts_snakemake=True)
    _add_study_flags(run)
    run.add_argument(
        "--synthetic", action="store_true", help="let synthetic data replace a table's results"
    )


def _run(arguments: argparse.Namespace) -> None:
    options = snakemake_arguments(
        data=_data_keys(arguments),
        results=arguments.results,
        others=arguments.others,
        synthetic=arguments.synthetic,
        ridge=_ridge_keys(arguments),
    )
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options])


def _declare_init(commands: Any) -> None:
    init = commands.add_parser("init", help="write a commented config.yaml to edit")
    init.set_defaults(perform=_init)


def _init(_: argparse.Namespace) -> None:
    shipped = (workflow_folder() / "config.yaml").read_bytes()
    try:
        with Path("config.yaml").open("xb") as file:
            file.write(shipped)
    except FileExistsError:
        raise InputError("config.yaml already exists here, and was left as it is.") from None
    print("Wrote config.yaml. Edit it, then type `ridgelab run`.")


def _declare_predict(commands: Any) -> None:
    predict = commands.add_parser("predict", help="apply a study's model to a new table")
    predict.set_defaults(perform=_predict)
    predict.add_argument("results", metavar="RESULTS", type=Path, help="a study's results folder")
    predict.add_argument("table", metavar="TABLE", type=Path)
    predict.add_argument(
        "--output", metavar="FILE", type=Path, required=True, help="CSV, TSV, Parquet or xlsx"
    )
    predict.add_argument("--id", metavar="COLUMN", help="a column to copy to the predictions")
    _add_data_flags(predict, DIALECT_FLAGS)


def _predict(arguments: argparse.Namespace) -> None:
    from ridgelab.cli.predict import predict

    spelling = _given(arguments, DIALECT_FLAGS)
    print(predict(arguments.results, arguments.table, arguments.output, spelling, arguments.id))


def _declare_score(commands: Any) -> None:
    score = commands.add_parser(
        "score", help="score a model on later rows that have the target, and look for drift"
    )
    score.set_defaults(perform=_score)
    score.add_argument("model", metavar="MODEL", type=Path, help=A_MODEL)
    score.add_argument("table", metavar="TABLE", type=Path)
    score.add_argument("--by", metavar="COLUMN", help="also score each group of this column")
    score.add_argument("--output", metavar="FILE", type=Path, help="CSV, TSV, Parquet or xlsx")
    _add_data_flags(score, DIALECT_FLAGS)


def _score(arguments: argparse.Namespace) -> None:
    from ridgelab.cli.score import score

    spelling = _given(arguments, DIALECT_FLAGS)
    print(score(arguments.model, arguments.table, arguments.by, arguments.output, spelling))


def _declare_export(commands: Any) -> None:
    export = commands.add_parser("export", help="write a model as a SQL query or a rating table")
    export.set_defaults(perform=_export)
    export.add_argument("model", metavar="MODEL", type=Path, help=A_MODEL)
    export.add_argument("--to", choices=["sql", "table"], required=True)
    export.add_argument("--dialect", default="duckdb", help="duckdb (default), postgres or sqlite")
    export.add_argument("--id", metavar="COLUMN", help="a column for the query to give too")
    export.add_argument(
        "--output", metavar="FILE", type=Path, required=True, help="for a table, CSV or xlsx"
    )


def _export(arguments: argparse.Namespace) -> None:
    from ridgelab.regression.saved import Saved
    from ridgelab.use.export import export

    saved = Saved.at(arguments.model)
    print(export(saved, arguments.output, arguments.to, arguments.dialect, arguments.id))


def _add_study_flags(command: argparse.ArgumentParser) -> None:
    """Add the flags of any command that studies a table."""
    command.add_argument(
        "--target",
        metavar="COLUMN",
        action="append",
        help="the column to predict. May be repeated.",
    )
    command.add_argument(
        "--results", metavar="DIR", help="where every output goes (default: results)"
    )
    command.add_argument(
        "--effects",
        choices=get_args(Ridge.model_fields["effects"].annotation),
        help=_meaning(Ridge, "effects"),
    )
    command.add_argument(
        "--group",
        metavar="COLUMN",
        help="a column such as a customer or a site, whose rows belong together. Scores are then "
        "for new groups, and each group gets an effect of its own.",
    )
    command.add_argument(
        "--time",
        metavar="COLUMN",
        help="a column of dates or numbers that orders the rows. Scores are then for later rows.",
    )
    for name, way in (("increasing", "falls"), ("decreasing", "rises")):
        command.add_argument(
            f"--{name}",
            metavar="COLUMN",
            action="append",
            help=f"a column of numbers with which the prediction never {way}. May be repeated.",
        )
    command.add_argument(
        "--page-rows", action="store_true", help="put some rows, and the IDs, in model.html"
    )
    _add_data_flags(command, RUN_FLAGS + DIALECT_FLAGS)


def _add_data_flags(command: argparse.ArgumentParser, names: Sequence[str]) -> None:
    """Add a flag for each of some keys of the section `data`, with the schema's own help."""
    for name in names:
        field = Data.model_fields[name]
        flag = f"--{name.replace('_', '-')}"
        meaning = _meaning(Data, name)
        if field.annotation is bool:
            command.add_argument(flag, action="store_true", default=None, help=meaning)
        elif name in REPEATABLE:
            command.add_argument(
                flag, action="append", metavar="X", help=f"{meaning} May be repeated."
            )
        else:
            command.add_argument(flag, metavar="X", help=meaning)


def _meaning(section: type[Data | Ridge], key: str) -> str:
    return " ".join(str(section.model_fields[key].description).split()).replace("%", "%%")


def _data_keys(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keys of the section `data` that the flags of a study set."""
    data = _given(arguments, RUN_FLAGS + DIALECT_FLAGS)
    if arguments.target:
        targets = list(dict.fromkeys(arguments.target))
        data["target"] = targets if len(targets) > 1 else targets[0]
    if "missing" in data:
        data["missing"] = MISSING + data["missing"]
    if arguments.time:
        data |= {"split": "time", "split_column": arguments.time, "keep_time": True}
    if arguments.time and arguments.group:  # the later rows are then those of the same groups
        data["series"] = arguments.group
    elif arguments.group:
        data |= {"split": "group", "split_column": arguments.group}
    return data


def _ridge_keys(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keys of the section `ridge` that the flags of a study set."""
    return {name: value for name, value in _given(arguments, RIDGE_FLAGS).items() if value}


def _given(arguments: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}
