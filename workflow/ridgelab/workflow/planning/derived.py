"""What the rules of the data and the fit need of a config, where that is more than one key."""

from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from ridgelab.config.schema import (
    Config,
    Dialect,
    Preparation,
    Resolved,
    Roles,
)
from ridgelab.config.validate import varied
from ridgelab.reading.source import holds
from ridgelab.regression import families
from ridgelab.workflow.plan import per_config

VALIDATION_JOBS = 5

Member = dict[str, Any]
"""Values for the wildcards of one job."""


def is_table(config: Config) -> bool:
    """Say whether the data is the user's own."""
    return config.data.path is not None


def is_synthetic(config: Config) -> bool:
    """Say whether the data comes from the recipe, and is no table or test problem."""
    return config.data.path is None and not config.data.problem.name


def has_truth(config: Config) -> bool:
    """Say whether the true coefficients are known."""
    if not is_table(config):
        return True
    return config.data.is_matrix and holds(Path(str(config.data.path)).expanduser(), "w_true")


def is_inverse_problem(config: Config) -> bool:
    """Say whether the data is a test problem, or a user's matrix with its true solution."""
    return has_truth(config) and not is_synthetic(config) and not config.descent.objective


def has_operator(config: Config) -> bool:
    """Say whether the penalty is on Lw."""
    in_file = config.data.is_matrix and holds(Path(str(config.data.path)).expanduser(), "L")
    return bool(config.ridge.operator or in_file)


def noise(config: Config) -> float | str | None:
    """Return the noise for the discrepancy principle, or None if that is not among the criteria."""
    asked_for = config.ridge.select == "discrepancy" or config.ridge.noise != "auto"
    if asked_for or config.data.problem.name or config.data.is_matrix:
        return config.ridge.noise
    return None


def points(config: Resolved) -> list[Resolved]:
    """Return a config for each point of the sweep."""
    return config.points


def at_points(config: Resolved, name: str) -> list[Any]:
    """Return a dotted key's value at each point of the sweep."""
    return list(map(attrgetter(name), config.points))


def file_name(config: Config) -> str | None:
    """Name the user's table, without any folder."""
    path = config.data.path
    if not path:
        return None
    if isinstance(path, str):
        return Path(path).name or "this folder"
    first = Path(path[0]).name
    if len(path) == 1:
        return first
    return f"{first} and {len(path) - 1:,} more"


def data_call(config: Config, function: str) -> str:
    """Name the function `read` or `prepare` for this kind of source."""
    if not is_table(config):
        return f"design.synthetic:{function}"
    return {"read": "reading.columns.scan:read", "prepare": "design.preparation:prepare"}[function]


def dialect(config: Config) -> dict[str, Any]:
    """Return the keys that say how a file spells its table."""
    return config.data.model_dump(include=set(Dialect.model_fields))


def roles(config: Config) -> dict[str, Any]:
    """Return the keys that say which columns are what."""
    return config.data.model_dump(include=set(Roles.model_fields))


def recipe(config: Config) -> dict[str, Any] | None:
    """Return the keys that the data is generated from, or None for a table."""
    if is_table(config):
        return None
    if config.data.problem.name:
        return config.data.problem.model_dump()
    return config.data.synthetic.model_dump()


def unused_by_source(config: Config, step: str) -> list[str]:
    """Name what the rule `data` or `design` has, but does not pass for this kind of source."""
    if is_table(config):
        return ["table", "recipe"] if step == "data" else []
    if step == "data":
        return ["table", "source", "dialect", "roles"]
    return [
        "rows",
        "views",
        "preparation",
        "missing",
        "unpenalized",
        "every_level",
        "copies",
        "skipped",
        "labels",
    ]


def chooses_effects(config: Config) -> bool:
    """Say whether a step chooses the terms."""
    return config.ridge.effects != "linear"


def estimates_family(config: Config) -> bool:
    """Say whether the family has parameters that the config leaves to the data."""
    if config.data.power != "auto" or config.data.family in ("auto", families.DEFAULT):
        return False
    from ridgelab.regression.families.registry import family_named

    return bool(fields(family_named(config.data.family)))


def has_orders(config: Config) -> bool:
    """Say whether some columns' effects must rise, or fall."""
    return bool(config.ridge.increasing or config.ridge.decreasing)


def chooses_design(config: Config) -> bool:
    """Say whether trials on the rows settle anything of the design."""
    return chooses_effects(config) or estimates_family(config) or has_orders(config)


def keeps_design(config: Config) -> bool:
    """Say whether the design is fitted as it was prepared."""
    return not chooses_design(config)


def effects(config: Config) -> dict[str, Any] | None:
    """Return the settings that the choice of a design depends on, if there is one to make."""
    if not chooses_design(config):
        return None
    keys = {"effects", "linear", "pairs", "increasing", "decreasing"}
    return config.ridge.model_dump(include=keys) | {
        "may_have_remainder": config.ridge.effects == "auto" and config.ridge.pairs == "auto",
        "estimates_family": estimates_family(config),
        "links": _links(config),
        "may_take_log": config.data.transform == "auto",
        "counts": config.data.weighting == "counts",
        "intercept": config.data.intercept,
        "standardize": config.data.standardize,
    }


def _links(config: Config) -> str:
    """Say which families with a log link a trial may take. Other keys may need squared error."""
    if config.ridge.select not in ("loo", "kfold", "kfold_1se") or config.ridge.unpenalized:
        return "none"
    return "any" if config.data.family == "auto" else "for_the_log"


def recipe_of_fit(config: Config) -> dict[str, Any]:
    """Return the settings that the whole of a fit depends on."""
    of_data = config.data.model_dump(include={"intercept", "standardize"})
    of_ridge = {"criterion": config.ridge.select, "noise": noise(config)}
    return of_data | of_ridge | {"effects": effects(config)}


def recipe_of_design(config: Config) -> dict[str, Any]:
    """Return the same for the choice of a design, which depends on λ only to keep an order."""
    unused = () if has_orders(config) else ("criterion", "noise")
    return {key: value for key, value in recipe_of_fit(config).items() if key not in unused}


def validation_jobs(config: Config) -> list[Member]:
    """Return the jobs that share the folds of a cross-validation, if the terms are chosen."""
    return [{"job": job} for job in range(VALIDATION_JOBS if chooses_effects(config) else 0)]


def scoring(config: Config) -> dict[str, Any]:
    """Return the settings that scores and remarks depend on."""
    of_data = config.data.model_dump(include={"intercept", "standardize", "family"})
    of_ridge = config.ridge.model_dump(include={"level", "intervals", "errors"})
    return of_data | of_ridge | {"effects": effects(config)}


def saving(config: Config) -> dict[str, Any]:
    """Return the settings that a saved model keeps."""
    return {
        "level": config.ridge.level,
        "intervals": config.ridge.intervals,
        "dialect": dialect(config),
        "weighting": config.data.weighting,
        "file": file_name(config),
    }


def preparation(config: Config) -> dict[str, Any]:
    """Return the keys that say how columns become features."""
    return config.data.model_dump(include=set(Preparation.model_fields))


@per_config
def final(config: Resolved) -> Resolved:
    """Return the config of the model that predicts."""
    if not refits(config):
        return config
    changes = {"data.test_fraction": 0, "ridge.select": final_criterion(config)}
    return varied(config, changes).model_copy(update={"all_rows": True})


def final_criterion(config: Resolved) -> str | float:
    """Return what chooses the λ of the model that predicts, which may have no test rows."""
    if refits(config) and str(config.ridge.select).startswith("test_"):
        return "loo"
    return config.ridge.select


def refits(config: Config) -> bool:
    """Say whether the model that predicts is fitted again, on all the rows."""
    return config.ridge.refit


def partition(config: Resolved) -> dict[str, Any]:
    """Return the keys that deal the rows into test rows and folds."""
    names = {"test_fraction", "folds"}
    if is_table(config):
        names |= {"split", "split_seed", "train_flag"}
    keys = config.data.model_dump(include=names)
    if config.all_rows and config.data.split == "flag":
        keys["split"] = "random"
    return keys


def subject(config: Config) -> str:
    """Name the data, without any folder."""
    if problem := config.data.problem.name:
        return f"the test problem {problem}"
    return file_name(config) or "synthetic data"


def lambdas(config: Config) -> list[Member]:
    """Return a job for each configured λ."""
    return [{"lam": lam} for lam in config.ridge.lambdas]


def lists_a_suite(config: Config) -> bool:
    """Say whether the config lists a suite, which the default target then runs too."""
    return bool(config.suite.problems or config.suite.methods)
