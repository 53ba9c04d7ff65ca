"""Every config key. `make docs` writes config.yaml and the manual's key tables from this file."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ridgelab.config import values as v
from ridgelab.config.values import Auto, Section, Whole, allows, whole

RELATIVE_TOLERANCE = 1e-8
CLASSIC_SEARCHES = ["armijo", "warm", "adaptive", "nonmonotone", "wolfe"]
SEARCHES = [*CLASSIC_SEARCHES, "interpolating"]
DIRECTIONS = ["gradient", "momentum", "nesterov", "conjugate", "lbfgs"]
BASELINES = [
    *["fixed_step", "optimal_fixed_step", "exact_line_search", "armijo", "armijo_warm_start"],
    *["barzilai_borwein", "nesterov", "conjugate_gradient", "heavy_ball", "adaptive"],
    *["nonmonotone", "wolfe"],
]
TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
LAMBDAS = [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1]
LAMBDAS += [1.2, 1.5, 2, 3, 4, 5, 7, 10, 30, 100, 300, 1000]
FEW_LAMBDAS = [0.1, 1.0, 10.0]
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"]


class Synthetic(Section):
    """The recipe for synthetic data."""

    seed: v.Seed = 2025
    """Seeds the data and its split."""
    rows: Annotated[Whole, whole(3, 1_000_000)] = 500
    """Training and test rows together."""
    features: Annotated[Whole, whole(1, 5000)] = 50
    """Columns of X."""
    signal: Annotated[Whole, whole(1, 5000)] = 8
    """True weights that are not zero. Their sizes fall from 5 to 1."""
    factors: Annotated[Whole, whole(1, 5000)] = 10
    """Latent factors behind the features."""
    loading_scale: v.Spread = 0.8
    """Standard deviation of the factors' loadings."""
    feature_noise: v.Spread = 0.1
    """Standard deviation of each feature's own noise."""
    target_noise: v.Spread = 1.0
    """Standard deviation of the noise in y."""


class Problem(Section):
    """A test problem with a known solution, instead of a table or the recipe."""

    name: Literal["shaw", "phillips", "foxgood", "gravity", "hilbert", "spectrum", None] = None
    """spectrum has the eigenvalues that you prescribe. null: no test problem."""
    size: Annotated[Whole, whole(2, 5000)] = 64
    """Its rows, and its columns."""
    noise: Annotated[v.Number, allows("a number from 0 to 1,000", ge=0, le=1000)] = 0.001
    """‖e‖/‖y‖, where e is added to the exact y."""
    seed: v.Seed = 0
    """Seeds the noise, and a spectrum's rotations and solution."""
    condition: Annotated[v.Number, allows("a number from 1 to 1e20", ge=1, le=1e20)] = 10_000
    """A spectrum's cond(XᵀX). Its eigenvalues run from 1 to this."""
    shape: Literal["geometric", "uniform", "clusters", "laplacian"] = "geometric"
    """How they are spaced. clusters has a fifth of them near the top, and the rest near 1."""
    values: v.Eigenvalues = []
    """The eigenvalues of XᵀX themselves, in place of size, condition and shape."""


class Location(Section):
    path: Annotated[str | v.Paths | None, allows("a file, a folder, a glob, a list, or null")] = (
        None
    )
    """Delimited text, Parquet, Feather, a spreadsheet, JSON, ARFF, a file of Stata, SPSS or SAS, or
    .npz with X, y and perhaps w_true. Several files are one table. null: synthetic data, or a test
    problem."""
    shard_mb: v.Positive = 400
    """A Parquet file with more megabytes of values is split between its row groups."""


class Roles(Section):
    """Which columns are what."""

    target: Annotated[str | v.Targets | None, allows("a name, a list of up to 1,000, or null")] = (
        None
    )
    """The column to predict. Several share one decomposition, and each gets its own λ."""
    id: v.Name = None
    """A column that is no feature, and is copied to predictions."""
    drop: v.Names = []
    """Columns to leave out."""
    categorical: v.Names = []
    """Columns that are categories, whatever they look like."""
    numeric: v.Names = []
    """Columns that are numbers, whatever they look like."""
    dates: v.Names = []
    """Columns of dates written as numbers, such as 20240131 or 45322."""
    text: v.Names = []
    """Columns of free text, which become words. Unless ridge.effects is linear, they are found."""
    weights: v.Name = None
    """A column of row weights. Rows of weight 0 are left out."""
    trials: v.Name = None
    """For a binomial target of proportions, the column of their numbers of trials."""
    exposure: v.Name = None
    """For poisson and tweedie, a column such as time at risk, whose logarithm is the offset."""
    split: Literal["random", "flag", "group", "time"] = "random"
    """How test rows are chosen: random, or by flag, group or time."""
    split_column: v.Name = None
    """The column of flags, groups or times. It is no feature, unless keep_time says so."""
    keep_time: v.Switch = "auto"
    """Keep the column of a split by time as a feature. auto does unless ridge.effects is linear."""

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target or []


class Dialect(Section):
    """How a file spells its table."""

    separator: Annotated[Auto | v.Character, allows('auto, or one character or "\\t"')] = "auto"
    """Between cells. auto finds , ; | tabs and aligned spaces."""
    quote: Annotated[Literal["none"] | v.Character, allows("one character, or none")] = '"'
    """Around a cell that holds the separator."""
    decimal: Literal["auto", ".", ","] = "auto"
    """The decimal mark. auto goes by the file's own numbers."""
    thousands: Literal[",", ".", " ", "'", None] = None
    """The thousands separator. null allows any but the decimal mark."""
    header_row: Annotated[
        Literal["auto", "none"] | v.Line, allows("auto, none, or a number from 1")
    ] = "auto"
    """The header's line or row. With none, the columns are column_1, column_2 and so on."""
    encoding: Annotated[str, allows("the name of a text encoding")] = "utf-8"
    """The text encoding, such as cp1252, gb18030 or utf-16."""
    sheet: v.Name = None
    """The worksheet. null is the first that has the target."""
    missing: v.Names = MISSING
    """Texts and numbers that mean a missing value, besides the empty cell. age=99 holds for the
    column age alone."""
    date_format: Annotated[
        str,
        allows(
            "auto, dayfirst, monthfirst or a pattern", pattern="^(auto|dayfirst|monthfirst|.*%.*)$"
        ),
    ] = "auto"
    """dayfirst, monthfirst or a pattern such as %d/%m/%Y, where the dates leave it open."""
    skip_bad_lines: Annotated[bool, allows("true or false")] = False
    """Leave out lines with too few or too many cells, and say so."""


class Preparation(Section):
    """How columns become features."""

    on_missing: Literal["auto", "drop", "impute"] = "auto"
    """drop rows with a gap, or impute it. auto drops if that loses at most 5% of the rows that have
    a target."""
    rare_levels: Literal["average", "keep"] = "average"
    """average shrinks rare levels harder, and predicts a level that had one training row with its
    column's average effect. keep treats them like any level."""
    reference: Literal["first", "commonest"] = "first"
    """The level that gets no dummy. A column with rare levels takes its commonest."""
    transform: Literal["auto", "none", "log"] = "auto"
    """log fits the target's logarithm. auto does so only with ridge.effects auto, where that
    predicts better. Scores and predictions stay in its own units."""
    family: v.FamilyName = "auto"
    """The loss. auto is binomial for a target of two texts or booleans, multinomial for more texts,
    and otherwise gaussian."""
    power: v.Power = "auto"
    """For tweedie, the power of the mean that the variance follows. auto estimates it."""
    positive: Annotated[bool | str | None, allows("a class, or null")] = None
    """For binomial, the class whose probability is predicted. null is the one that sorts last."""


class Data(Preparation, Dialect, Roles, Location):
    """The table or the recipe, and how its rows are split."""

    test_fraction: Annotated[Auto | v.Share, allows("auto, or a number from 0 to under 1")] = "auto"
    """The share of rows held out. auto is 0.3, and 0 for .npz. A test problem is never split. With
    0, test columns are null."""
    weighting: Literal["auto", "precision", "sampling", "counts"] = "auto"
    """What weights mean for standard errors. counts: so many identical rows. auto is sampling for
    classes and counts, and for a measurement precision, unless its errors show otherwise."""
    train_flag: Annotated[bool | str, allows("auto, or a value of the column")] = "auto"
    """The flag of a training row. auto knows true, T, yes, 1 and train."""
    split_seed: v.Seed = 0
    """Seeds a table's split and folds."""
    folds: Annotated[Whole, whole(2, 100)] = 10
    """K in K-fold. It is lowered to the number of rows or groups."""
    intercept: v.Switch = "auto"
    """Fit an intercept, never penalised. auto is true for a table, and false for .npz."""
    standardize: v.Switch = "auto"
    """Scale the features, most dummies too, so that λ applies on that scale. auto is as for
    intercept."""
    synthetic: Synthetic = Synthetic()
    problem: Problem = Problem()

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.path, str) and self.path.lower().endswith(".npz")


class Ridge(Section):
    """The penalty λ."""

    effects: Literal["linear", "curves", "pairs", "auto"] = "linear"
    """curves: a curve for each number, and every level. pairs: those and interactions. auto: the
    simplest of the three that is not clearly beaten out of sample."""
    linear: v.Names = []
    """With curves, the columns that keep one slope and join no pair."""
    pairs: v.Pairs = "auto"
    """The pairs of columns to fit, such as [[age, sex]]. auto: those that the data supports."""
    operator: Literal["first_difference", "second_difference", None] = None
    """Penalise differences of neighbouring coefficients, as λ‖Lw‖². An .npz may hold its own L."""
    lambdas: v.Penalties = LAMBDAS
    """One cached fit for each. Zero and negative values are allowed. Unless effects is linear,
    this default shrinks to 0.1, 1 and 10. With curves, λ multiplies each term's own penalty."""
    select: v.Selection = "auto"
    """A fixed λ, or the criterion: loo, gcv, kfold, kfold_1se, test_mse, l_curve, hkb,
    lawless_wang or discrepancy. auto is test_mse for synthetic data with test rows, discrepancy for
    a test problem, and otherwise loo."""
    noise: Annotated[Auto | v.Positive, allows("auto, or a positive number")] = "auto"
    """The standard deviation of the noise in y, for discrepancy. auto is the true one where that is
    known, and otherwise the estimate of least squares."""
    grid: Annotated[Auto | v.Positives, allows(f"auto, or positive numbers, {v.RANGE}")] = "auto"
    """Extra λ on the path, whose best is each criterion's grid_lambda. auto is 500 from 0.01 to 10
    for synthetic data, and otherwise none."""
    refit: Annotated[bool, allows("true or false")] = True
    """Make final_model, intervals and residuals from all rows, test rows too."""
    unpenalized: v.Names = []
    """Columns whose coefficients are not shrunk."""
    level: v.Fraction = 0.95
    """The level of every interval."""
    intervals: Literal["auto", "constant", "local"] = "auto"
    """Prediction intervals. local takes a row's from the errors of rows predicted like it. auto is
    constant with linear effects, and otherwise local."""
    errors: Literal["auto", "classical", "robust", "cluster"] = "auto"
    """Standard errors. robust allows unequal variances, and cluster also allows correlation within
    groups or stretches of time. auto is cluster for groups, robust for sampling weights and
    overdispersed counts, and otherwise classical."""


class Descent(Section):
    """Gradient descent with a line search, at each (α, β)."""

    search: Annotated[str, allows("the name of a search")] = "armijo"
    """armijo, warm, adaptive, nonmonotone, wolfe, interpolating, or a plug-in's file name without
    .py."""
    direction: Annotated[str, allows("the name of a direction")] = "gradient"
    """gradient, momentum, nesterov, conjugate, lbfgs, or a plug-in's name."""
    momentum: v.Fraction = 0.9
    """The share of the last direction that momentum keeps."""
    objective: v.Name = None
    """A plug-in's name, to descend on its function and not on the data's loss."""
    stop: Literal["gradient", "discrepancy"] = "gradient"
    """discrepancy ends a run to the tolerance once the training RMSE falls to ridge.noise."""
    lam: Annotated[
        Literal["auto", "selected"] | v.Penalty,
        allows("auto, selected or a number", alias="lambda"),
    ] = "auto"
    """A number, or selected. auto is 1.2 for synthetic data, 0 for a prescribed spectrum, and
    otherwise selected."""
    alphas: v.Axis = TENTHS
    """α, the share of the promised decrease that a step must deliver."""
    betas: v.Axis = TENTHS
    """β, by which each backtrack multiplies the step. For both Wolfe searches, it is c₂."""
    initial_step: v.Step = 1
    """The step s that each line search starts from. In "10/L", L is the largest curvature of J."""
    memory: Annotated[Whole, whole(1, 1000)] = 10
    """How many values of J nonmonotone compares with, the present one included, and how many pairs
    lbfgs keeps."""
    start: v.Point = 0
    """The coefficients that descent starts from, in original units: one for all, or one each."""
    min_step: Annotated[v.Positive, allows("a number from 1e-150", ge=1e-150)] = 1e-16
    """A smaller step ends a run as step_underflow."""
    epochs: v.Epochs = 10_000
    """The length of a fixed-epoch run."""
    tolerance: Annotated[Auto | v.Positive, allows("auto, or a positive number")] = "auto"
    """The ‖∇J‖ that ends a fixed-tolerance run. auto is 1e-3 for synthetic data, and otherwise 1e-8
    of the first ‖∇J‖."""
    max_epochs: v.Epochs = 1_000_000
    """The cap on a fixed-tolerance run, and on every auto cap below."""
    max_work: Annotated[Whole, whole(1, 10**15)] = 2_000_000_000
    """Beyond squared error, a cell also stops when its epochs times X's entries reach this."""
    arithmetic: Literal["exact", "float64"] = "exact"
    """exact, or the textbook's float64. Maps, tuning and baselines are always exact."""


class Roundoff(Section):
    """Rows of Armijo's grid that are run in both arithmetics."""

    alphas: v.Fractions = [0.9]
    """Their α. [] turns this off."""
    max_epochs: v.Cap = "auto"
    """Their cap. For float64, auto is 2e10 over the matrix's entries, or 1e9 beyond a million."""


class Atlas(Section):
    """A dense map of (α, β)."""

    points: Annotated[Whole, whole(0, 1001)] = 181
    """Values along each side, at least 2. 0 turns it off."""
    loss_points: Annotated[Whole, whole(2, 1001)] = 31
    """At most this many for any loss but squared error."""
    slow_points: Annotated[Whole, whole(2, 1001)] = 13
    """At most this many with no compiled loop: for a plug-in, or those losses without armijo."""
    alpha_range: v.Ends = [0.05, 0.95]
    """Its lowest and highest α."""
    beta_range: v.Ends = [0.05, 0.95]
    """Its lowest and highest β."""
    max_epochs: v.Cap = "auto"
    """The cap here and for resonance. auto is 5e6 / max(rank, 50), and skips a hopeless map."""


class Replicates(Section):
    """The study again, on data drawn anew or on a table resampled."""

    seeds: Annotated[Whole, whole(0, 10_000)] = 100
    """How many, from seed 0. 0 turns them off."""
    slow_seeds: Annotated[Whole, whole(1, 10_000)] = 4
    """For a plug-in, or any loss but squared error, the grid runs on at most this many of them."""
    max_rows: Annotated[Whole, whole(10, 1_000_000)] = 5000
    """A table with more training rows is thinned to about this many."""
    max_epochs: v.Cap = "auto"
    """The cap on each run. auto is 2.5e7 / max(rank, 50), and skips hopeless runs."""
    max_minutes: v.Positive = 10
    """Fewer are drawn if fitting them would take one core longer, and none if that leaves a
    handful of over a minute each."""


class Resonance(Section):
    """Each β of Armijo's grid again, with its steps slid past 1/L."""

    alphas: v.Fractions = [0.2, 0.4, 0.6]
    """The α at which to do so."""
    phases: Annotated[Whole, whole(0, 1000)] = 48
    """Initial steps tried for each β. 0 turns the test off."""


class Solvers(Section):
    """Other methods, as baselines."""

    alpha: v.Fraction = 0.5
    """α of the backtracking baselines."""
    beta: v.Fraction = 0.5
    """Their β."""
    max_epochs: v.Epochs = 200_000
    """The cap on each baseline."""


class Tuning(Section):
    """The search for each line search's best α, β and initial step."""

    trials: Annotated[Whole, whole(0, 1_000_000)] = 1000
    """The most settings that are tried for each search. 0 turns tuning off."""
    seeds: Annotated[Auto | v.Count, allows("auto, or a whole number from 0 to 10,000")] = "auto"
    """Replicates. The even ones tune, and the odd ones are held out. auto is 50, or 0 if replicates
    are off. With 0, the data itself tunes."""
    max_epochs: v.Cap = "auto"
    """The cap on each run. auto is 2.5e7 / max(rank, 50), and for a plug-in at most 50,000."""


class Suite(Section):
    """Many methods on many problems. The target suite runs it."""

    problems: Annotated[
        list[str | dict[str, Any]], allows("a list of names and of groups of keys", max_length=500)
    ] = []
    """standard, the name of one of its problems or of a plug-in's objective, or keys of the section
    data. [] is standard."""
    methods: Annotated[
        list[str | list[str] | dict[Literal["direction", "search"], str]],
        allows('a list such as ["lbfgs interpolating", barzilai_borwein]', max_length=200),
    ] = []
    """Each is a direction and a search, or a baseline. [] is six usual ones. SciPy's L-BFGS-B and
    CG always run too."""
    tolerance: v.Fraction = 1e-6
    """A problem is solved when ‖∇J‖ has fallen to this share of its first value."""
    max_calls: Annotated[Whole, whole(10, 10**7)] = 10_000
    """The cap on each run."""


class Figures(Section):
    """Every figure is written as PNG and SVG."""

    pdf: Annotated[bool, allows("true or false")] = False
    """Write it as PDF too."""


class Config(Section):
    results: Annotated[str, allows("a folder, with no { or }", pattern=r"^[^{}\x00]+$")] = "results"
    """The folder for every output."""
    plugins: v.Names = []
    """Python files, each with a line search, a direction or an objective. See docs/searches.md."""
    data: Data = Data()
    ridge: Ridge = Ridge()
    descent: Descent = Descent()
    roundoff: Roundoff = Roundoff()
    atlas: Atlas = Atlas()
    replicates: Replicates = Replicates()
    resonance: Resonance = Resonance()
    solvers: Solvers = Solvers()
    tuning: Tuning = Tuning()
    suite: Suite = Suite()
    figures: Figures = Figures()
    sweep: v.Sweep = {}
    """Keys of data, ridge or descent, each with a list of values, such as {data.synthetic.seed:
    [1, 2]}. The target sweep runs every combination."""


class Resolved(Config):
    """A config whose `auto` values are settled, wherever the data's content plays no part."""

    given: dict[str, Any] = Field(exclude=True)
    """The config as it was before that."""
    point: dict[str, Any] = Field({}, exclude=True)
    """In a sweep, the values that tell this config from the others."""

    all_rows: bool = Field(False, exclude=True)
    """Whether this is the config of the final model, which keeps no rows for testing."""
    refitted: list["Resolved"] = Field(default_factory=list, exclude=True)
    """That config, once a rule has asked for it."""
    searching: list["Resolved"] = Field(default_factory=list, exclude=True)
    """A config for each search that is tuned, once a rule has asked for them."""
    span: tuple[int, int] | None = Field(None, exclude=True)
    """If this is the config of some of the table's shards, the first and the one after the last."""
    whole: "Resolved | None" = Field(None, exclude=True, repr=False)
    """The config of the whole table, for such a one."""
    known: dict[Any, Any] = Field(default_factory=dict, exclude=True, repr=False)
    """The table's shards and their configs, once a rule has asked for them."""
    points: list["Resolved"] = Field([], exclude=True)
    """The configs that `sweep` stands for."""

    def as_repeated(self) -> dict[str, Any]:
        """Return the keys that repeat this run. An `auto` may differ between a sweep's points."""
        keys = self.given if self.sweep else self.model_dump(by_alias=True)
        return {name: value for name, value in keys.items() if name != "results"}
