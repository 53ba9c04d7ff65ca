"""What can be wrong with combinations of keys, each of which is valid by itself.

The keys that an estimator or `ridgelab predict` can set are named through the vocabulary.
"""

import codecs
import math
import re
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from ridgelab.config import plugins, suite
from ridgelab.config.plugins import DIRECTION, MINIMIZE, OBJECTIVE, SEARCH
from ridgelab.config.schema import DIRECTIONS, SEARCHES, Config, Data, Dialect, Problem, Roles
from ridgelab.config.values import MAX_JOBS
from ridgelab.errors import suggest
from ridgelab.regression import families
from ridgelab.wording import choice, setting

MAX_RUNGS = 100_000
MAX_SYNTHETIC_VALUES = 100_000_000
URL = re.compile(r"[A-Za-z][\w+.-]+://")


def conflicts(config: Config) -> Iterator[str]:
    """Yield a sentence on each thing that is wrong with a config."""
    yield from _place_conflicts(config)
    yield from dialect_conflicts(config.data)
    yield from _problem_conflicts(config.data)
    if config.data.path is None:
        yield from _synthetic_conflicts(config.data)
    else:
        yield from _table_conflicts(config.data)
    yield from search_conflicts(config)
    yield from _suite_conflicts(config)
    yield from _family_conflicts(config.data)
    yield from _ridge_conflicts(config)
    yield from _criterion_conflicts(config)
    yield from _step_conflicts(config)
    yield from _grid_conflicts(config)


def dialect_conflicts(dialect: Dialect) -> Iterator[str]:
    """Yield what is wrong with the keys that say how a file spells its table."""
    try:
        codecs.lookup(dialect.encoding)
        "".encode(dialect.encoding)
    except (LookupError, ValueError):
        yield (
            f"{setting('data.encoding')} must name a text encoding, such as utf-8, cp1252, "
            f"gb18030 or utf-16; got {dialect.encoding!r}."
        )
    if dialect.thousands == dialect.decimal:
        yield f"{setting('data.thousands')} must differ from {setting('data.decimal')}."
    if not dialect.quote.isascii() or dialect.separator == dialect.quote:
        yield (
            f"{setting('data.quote')} must be an ASCII character other than "
            f"{setting('data.separator')}, or none."
        )
    try:
        time.strptime("", dialect.date_format)
    except (ValueError, re.error) as error:
        # Python has one class of error for a bad pattern and for a text that does not fit one.
        if "does not match" not in str(error):
            yield f"{setting('data.date_format')} is no pattern for dates: {error}."


KINDS: dict[str, tuple[str, Sequence[str]]] = {
    SEARCH: ("search", SEARCHES),
    DIRECTION: ("direction", DIRECTIONS),
    OBJECTIVE: ("problem", []),
    MINIMIZE: ("method", suite.WHOLE_METHODS),
}
"""What each kind of plug-in is called, and the names that ours of that kind have."""


def _suite_conflicts(config: Config) -> Iterator[str]:
    problems = suite.problems_of(config.suite)
    runs = len(problems) * len(suite.methods_of(config.suite))
    if len(problems) < 2:
        yield "suite.problems needs at least two: one to tune on, and one to report."
    if runs > MAX_JOBS:
        yield f"The suite has {runs:,} pairs of a method and a problem. The most is {MAX_JOBS:,}."
    names = {each for each in problems if isinstance(each, str)}
    has_cutest = any(name.startswith(suite.CUTEST_PREFIX) for name in names)
    if has_cutest and not find_spec("optiprofiler"):
        yield (
            "suite.problems: CUTEst's problems need the extra `cutest`. Install it with "
            "`pip install 'optiprofiler>=2,<3'`."
        )
    for name in names & {*suite.STANDARD} & plugins.defining(config, OBJECTIVE).keys():
        if config.suite.problems:
            yield f"suite.problems: {name!r} is a standard problem and a plug-in. Rename {name}.py."


def search_conflicts(config: Config) -> Iterator[str]:
    """Yield what is wrong with the choice of method and objective, or with the plug-ins."""
    stems = []
    for file in map(Path, config.plugins):
        if file.suffix != ".py" or not file.expanduser().is_file():
            yield f"plugins: there is no Python file {str(file)!r}."
        if file.stem in stems:
            yield f"plugins: there is already a plug-in called {file.stem!r}. Rename {file}."
        stems.append(file.stem)
    known = {}
    for kind, (noun, built_in) in KINDS.items():
        own = plugins.defining(config, kind)
        for name in own.keys() & built_in:
            yield f"plugins: there is already a {noun} called {name!r}. Rename {own[name]}."
        known[kind] = [*built_in, *own]

    def unknown(key: str, name: str | None, kind: str, more: Sequence[str] = ()) -> Iterator[str]:
        names = [*more, *known.get(kind, ())]
        if name is not None and name not in names:
            yield (
                f"{setting(key)} must be one of {', '.join(names) or 'the plug-ins'}; got {name!r}."
                f"{suggest(name, names)} One of your own needs its file under plugins."
            )

    descent = config.descent
    yield from unknown("descent.search", descent.search, SEARCH)
    yield from unknown("descent.direction", descent.direction, DIRECTION)
    yield from unknown("descent.objective", descent.objective, OBJECTIVE)
    for problem in config.suite.problems:
        if isinstance(problem, str) and not suite.is_built_in(problem):
            names = [*suite.COLLECTIONS, *suite.STANDARD]
            yield from unknown("suite.problems", problem, OBJECTIVE, names)
    for method in suite.methods_of(config.suite):
        first, _, search = method.partition(" ")
        if search:
            yield from unknown("suite.methods", first, DIRECTION)
            yield from unknown("suite.methods", search, SEARCH)
        elif first not in known[MINIMIZE]:
            yield (
                f"suite.methods: {first!r} must be a direction and a search, as in 'lbfgs armijo', "
                f"or one of {', '.join(known[MINIMIZE])}.{suggest(first, known[MINIMIZE])} One of "
                "your own needs its file, with a function `minimize`, under plugins."
            )

    if descent.objective and descent.start:
        yield "descent.start must be 0 with descent.objective, whose file gives the start."
    if descent.arithmetic == "float64" and (config.ridge.operator or descent.stop != "gradient"):
        yield "descent.arithmetic must be exact with ridge.operator or descent.stop."
    if config.ridge.operator and config.ridge.effects != "linear":
        yield "ridge.operator needs ridge.effects to be linear."
    if config.descent.start and config.ridge.unpenalized:
        yield "descent.start must be 0 if ridge.unpenalized is set."


def _place_conflicts(config: Config) -> Iterator[str]:
    """Find the settings that give an address where a local path is needed.

    As a path, s3://bucket would be a local folder called "s3:".
    """
    if URL.match(config.results):
        yield (
            f"results must be a folder on this file system; got {config.results!r}. "
            "Copy the results there afterwards."
        )
    path = config.data.path or []
    for table in [path] if isinstance(path, str) else path:
        if URL.match(table):
            yield f"data.path must be on this file system; got {table!r}. Download the table first."


def _problem_conflicts(data: Data) -> Iterator[str]:
    problem = data.problem
    usual = Problem()
    changed = [name for name, value in problem if value != getattr(usual, name)]
    if problem.name and data.path:
        yield "data.problem and data.path both name the data. Set one of them to null."
    if changed and not problem.name:
        yield f"data.problem.{changed[0]} needs data.problem.name."
    for name in changed:
        if name in ("condition", "shape", "values") and problem.name != "spectrum":
            yield f"data.problem.{name} applies only if data.problem.name is spectrum."
    if len(problem.values) == 1:
        yield "data.problem.values must have at least two eigenvalues."


def _synthetic_conflicts(data: Data) -> Iterator[str]:
    for name, field in Roles.model_fields.items():
        if getattr(data, name) != field.default:
            yield f"data.{name} applies to a table, so data.path must name one."
    recipe = data.synthetic
    if recipe.signal > recipe.features:
        yield (
            f"data.synthetic.signal must be at most data.synthetic.features "
            f"({recipe.features}); got {recipe.signal}."
        )
    if recipe.rows * max(recipe.features, recipe.factors) > MAX_SYNTHETIC_VALUES:
        yield "data.synthetic.rows times the features or the factors must be at most 1e8."


def _table_conflicts(data: Data) -> Iterator[str]:
    if data.target is None:
        yield "data.target (or --target) must name the column to predict."
    if (data.split == "random") != (data.split_column is None):
        yield "data.split_column must name a column exactly when data.split is flag, group or time."


def _family_conflicts(data: Data) -> Iterator[str]:
    if data.family in ("auto", families.DEFAULT) and data.exposure is None:
        return
    from ridgelab.regression.families.registry import every_family

    by_name = {family.name: family for family in every_family()}
    if data.family in by_name and not by_name[data.family].is_quadratic:
        if data.path is None:
            yield "data.family applies to a table, so data.path must name one."
        chosen = choice("data.family", data.family)
        if len(data.targets) > 1:
            yield f"{chosen} takes one target."
        if data.transform == "log":
            yield f"{chosen} cannot be used with {choice('data.transform', data.transform)}."
    with_exposure = [name for name, family in by_name.items() if family.takes_exposure]
    if data.exposure is not None and data.family not in with_exposure:
        needed = " or ".join(choice("data.family", name) for name in with_exposure)
        yield f"{choice('data.exposure', data.exposure)} needs {needed}."


def _ridge_conflicts(config: Config) -> Iterator[str]:
    data = config.data
    if config.ridge.errors == "cluster" and data.split not in ("group", "time"):
        yield "ridge.errors can be cluster only if data.split is group or time."
    if data.path is None and (config.ridge.unpenalized or data.transform == "log"):
        yield "ridge.unpenalized and data.transform apply to a table, so data.path must name one."
    yield from _of_effects(config)
    yield from _of_the_target(data)


def _criterion_conflicts(config: Config) -> Iterator[str]:
    data = config.data
    select = config.ridge.select
    is_usual = select in ("loo", "discrepancy") or (select == "test_mse" and data.test_fraction)
    if is_usual or not isinstance(select, str):
        return
    from ridgelab.numerics.criteria import CRITERIA, NEEDS_TRUTH

    lacks_truth = data.path and not data.is_matrix
    known = [name for name in CRITERIA if not (lacks_truth and name in NEEDS_TRUTH)]
    known += ["discrepancy", "test_deviance"]
    key = setting("ridge.select")
    if select not in known:
        yield f"{key} must be auto, a number or one of {', '.join(known)}; got {select!r}."
    if select.startswith("test_") and not data.test_fraction and data.split != "flag":
        yield f"{key} can be {select} only if data.test_fraction is above 0."


def _step_conflicts(config: Config) -> Iterator[str]:
    descent = config.descent
    step = descent.initial_step
    if isinstance(step, str):  # a multiple of 1/L, which is checked when L is known
        step = max(1.0, descent.min_step)
    initial_step = setting("descent.initial_step")
    min_step = setting("descent.min_step")
    if descent.min_step > step:
        yield f"{min_step} must be at most {initial_step}."
    largest = math.exp((math.log(descent.min_step) - math.log(step)) / MAX_RUNGS)
    betas = {
        "descent.betas": descent.betas[-1],
        "atlas.beta_range": config.atlas.beta_range[-1],
        "solvers.beta": config.solvers.beta,
    }
    for key, beta in betas.items():
        if beta > largest:
            yield (
                f"{setting(key)} must be at most {largest:.6f}, so that a line search has at most "
                f"{MAX_RUNGS:,} steps between {initial_step} and {min_step}."
            )


def _grid_conflicts(config: Config) -> Iterator[str]:
    if config.atlas.points == 1:
        yield "atlas.points must be 0, or a whole number from 2 to 1001; got 1."
    jobs_per_cell = 3 if config.replicates.seeds else 2
    jobs_per_beta = jobs_per_cell * len(config.descent.alphas) + 2 * len(config.roundoff.alphas)
    if config.resonance.phases:
        jobs_per_beta += 1
    jobs = jobs_per_beta * len(config.descent.betas) + len(config.ridge.lambdas)
    if jobs > MAX_JOBS:
        yield (
            f"The grids ask for {jobs:,} jobs, and at most {MAX_JOBS:,} are allowed. Shorten "
            "descent.alphas, descent.betas or ridge.lambdas; for a dense map, raise atlas.points."
        )


def _of_effects(config: Config) -> Iterator[str]:
    ridge = config.ridge
    effects = setting("ridge.effects")
    if ridge.effects != "linear" and config.data.path is None:
        yield f"{effects} applies to a table, so data.path must name one."
    if ridge.pairs not in ("auto", []) and ridge.effects not in ("pairs", "auto"):
        yield f"{setting('ridge.pairs')} needs {effects} to be pairs or auto."
    if (ridge.increasing or ridge.decreasing) and (config.data.path is None or ridge.operator):
        keys = f"{setting('ridge.increasing')} and {setting('ridge.decreasing')}"
        yield f"{keys} need a table in data.path, and no ridge.operator."
    if ridge.effects != "linear" and config.descent.start:
        yield f"descent.start must be 0 unless {effects} is linear."


def _of_the_target(data: Data) -> Iterator[str]:
    if data.trials and data.weights:
        yield "data.trials are the rows' weights, so data.weights must be null."
    if data.keep_time is True and data.split != "time":
        yield "data.keep_time needs data.split to be time."
    if data.keep_group is True and data.split != "group":
        yield "data.keep_group needs data.split to be group."
    if data.power != "auto":
        from ridgelab.regression.families.registry import every_family

        names = [family.name for family in every_family() if hasattr(family, "power")]
        if data.family not in names:
            yield f"{setting('data.power')} needs {choice('data.family', ' or '.join(names))}."
