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
    """The recipe for the synthetic data that is used when you name no table or test problem."""

    seed: v.Seed = 2025
    """The random seed of the data and of its split."""
    rows: Annotated[Whole, whole(3, 1_000_000)] = 500
    """The number of rows, training and test rows together."""
    features: Annotated[Whole, whole(1, 5000)] = 50
    """The number of columns of X."""
    signal: Annotated[Whole, whole(1, 5000)] = 8
    """How many true weights are not zero. Their sizes fall from 5 to 1."""
    factors: Annotated[Whole, whole(1, 5000)] = 10
    """The number of hidden factors that the features are mixed from."""
    loading_scale: v.Spread = 0.8
    """The standard deviation of the weights with which the factors are mixed."""
    feature_noise: v.Spread = 0.1
    """The standard deviation of each feature's own noise. With less, the features are more nearly
    dependent."""
    target_noise: v.Spread = 1.0
    """The standard deviation of the noise in y."""


class Problem(Section):
    """A test problem with a known solution, instead of a table or the recipe."""

    name: Literal["shaw", "phillips", "foxgood", "gravity", "hilbert", "spectrum", None] = None
    """The test problem, or null for none. spectrum has the eigenvalues that you prescribe."""
    size: Annotated[Whole, whole(2, 5000)] = 64
    """The number of rows of X, which is square."""
    noise: Annotated[v.Number, allows("a number from 0 to 1,000", ge=0, le=1000)] = 0.001
    """The length of the noise that is added to y, as a share of the exact y's length."""
    seed: v.Seed = 0
    """The random seed of the noise, and of the matrix and solution of spectrum."""
    condition: Annotated[v.Number, allows("a number from 1 to 1e20", ge=1, le=1e20)] = 10_000
    """For spectrum, the condition number of XᵀX. Its eigenvalues run from 1 to this."""
    shape: Literal["geometric", "uniform", "clusters", "laplacian"] = "geometric"
    """For spectrum, how the eigenvalues are spaced. clusters has a fifth of them near the top, and
    the rest near 1."""
    values: v.Eigenvalues = []
    """For spectrum, the eigenvalues of XᵀX themselves, in place of size, condition and shape."""


class Location(Section):
    path: Annotated[str | v.Paths | None, allows("a file, a folder, a glob, a list, or null")] = (
        None
    )
    """The table: delimited text, Parquet, Feather, a spreadsheet, JSON, ARFF, a file of Stata, SPSS
    or SAS, or .npz with X, y and perhaps w_true. Several files are read as one table. With null,
    the data is synthetic, or is a test problem."""
    shard_mb: v.Positive = 400
    """A Parquet file with more megabytes of values than this is read in parts of about this size,
    each by its own job."""


class Roles(Section):
    """Which columns are what."""

    target: Annotated[str | v.Targets | None, allows("a name, a list of up to 1,000, or null")] = (
        None
    )
    """The column to predict. If you list several, each gets its own λ, and they share one
    decomposition of the features."""
    id: v.Name = None
    """A column that names the rows. It is not fitted, and is copied to predictions."""
    drop: v.Names = []
    """Columns to leave out."""
    categorical: v.Names = []
    """Columns that are categories, whatever they look like."""
    numeric: v.Names = []
    """Columns that are numbers, whatever they look like."""
    dates: v.Names = []
    """Columns of dates written as numbers, such as 20240131 or 45322."""
    text: v.Names = []
    """Columns of free text, whose words become features. Unless ridge.effects is linear, such
    columns are also found without being listed."""
    weights: v.Name = None
    """A column of row weights. Rows of weight 0 are left out."""
    trials: v.Name = None
    """For a binomial target of proportions, the column of their numbers of trials."""
    exposure: v.Name = None
    """For poisson and tweedie, a column to which the target is proportional, such as time at risk.
    Its logarithm is the offset."""
    split: Literal["random", "flag", "group", "time"] = "random"
    """How test rows are chosen: random, or by flag, group or time."""
    split_column: v.Name = None
    """The column of flags, groups or times to split by. It is not fitted, unless keep_time or
    keep_group says so."""
    series: v.Name = None
    """In a split by time, a column such as the shop that tells several series apart. It is a
    category, whatever it looks like."""

    keep_time: v.Switch = "auto"
    """Whether the column of a split by time is also fitted. With auto it is, unless ridge.effects
    is linear."""

    keep_group: v.Switch = "auto"
    """Whether each group of a split by group gets an effect of its own, so that other effects are
    measured within groups. With auto it does, unless ridge.effects is linear."""

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else self.target or []


class Dialect(Section):
    """How a file spells its table."""

    separator: Annotated[Auto | v.Character, allows('auto, or one character or "\\t"')] = "auto"
    """The character between cells. auto finds commas, semicolons, bars, tabs and aligned spaces."""
    quote: Annotated[Literal["none"] | v.Character, allows("one character, or none")] = '"'
    """The character that encloses a cell with the separator in it."""
    decimal: Literal["auto", ".", ","] = "auto"
    """The decimal mark. auto goes by the file's own numbers."""
    thousands: Literal[",", ".", " ", "'", None] = None
    """The thousands separator. null allows any but the decimal mark."""
    header_row: Annotated[
        Literal["auto", "none"] | v.Line, allows("auto, none, or a number from 1")
    ] = "auto"
    """The number of the line or row that has the columns' names. With none, they are called
    column_1, column_2 and so on."""
    encoding: Annotated[str, allows("the name of a text encoding")] = "utf-8"
    """The text encoding, such as cp1252 or gb18030. A byte-order mark overrules it."""
    sheet: v.Name = None
    """The worksheet to read. null takes the first that has the target."""
    missing: v.Names = MISSING
    """Texts and numbers that mean a missing value, besides the empty cell. age=99 holds for the
    column age alone."""
    date_format: Annotated[
        str,
        allows(
            "auto, dayfirst, monthfirst or a pattern", pattern="^(auto|dayfirst|monthfirst|.*%.*)$"
        ),
    ] = "auto"
    """How to read dates that could be read in two ways: dayfirst, monthfirst, or a pattern such as
    %d/%m/%Y."""
    skip_bad_lines: Annotated[bool, allows("true or false")] = False
    """Leave out lines with too few or too many cells, and say so."""


class Preparation(Section):
    """How columns become features."""

    on_missing: Literal["auto", "drop", "impute"] = "auto"
    """What to do with a row that has a missing value: drop the row, or impute (fill in) the value.
    auto is impute, and marks the gaps with a feature of their own."""
    rare_levels: Literal["average", "keep"] = "average"
    """How to treat a category's rare values. average shrinks them harder, and predicts one that had
    a single training row with its column's average effect. keep treats them like any other."""
    reference: Literal["first", "commonest"] = "first"
    """The level of a category that the others are compared with, and that gets no dummy. A column
    with rare levels always takes its commonest."""
    transform: Literal["auto", "none", "log"] = "auto"
    """log fits the target's logarithm. auto does so only with ridge.effects auto, where that
    predicts better. Scores and predictions stay in its own units."""
    family: v.FamilyName = "auto"
    """The kind of target, which decides how errors are measured. auto is binomial for a target of
    two texts or booleans, multinomial for more texts, and otherwise gaussian. Where transform is
    left to a trial, so is the choice of poisson, gamma or tweedie."""

    binary: v.Switch = "auto"
    """Whether the family auto takes a target of 0s and 1s for two classes. With auto it does,
    unless ridge.effects is linear. ridgelab fit always does."""
    power: v.Power = "auto"
    """For tweedie, the power of the mean that the variance follows. auto estimates it."""
    positive: Annotated[bool | str | None, allows("a class, or null")] = None
    """For binomial, the class whose probability is predicted. null is the one that sorts last."""


class Data(Preparation, Dialect, Roles, Location):
    """Where the data comes from, how it is read, and how its rows are split."""

    test_fraction: Annotated[Auto | v.Share, allows("auto, or a number from 0 to under 1")] = "auto"
    """The share of the rows that is held out for testing. auto is 0.3, or 0 for .npz. A test
    problem is never split. With 0, the results' test scores are null."""
    weighting: Literal["auto", "precision", "sampling", "counts"] = "auto"
    """What the weights mean, for standard errors. precision: a row of more weight has less noise.
    sampling: it stands for more of the population. counts: it is so many identical rows. auto is
    sampling for classes and counts. For a measurement it is precision, unless the errors show
    otherwise."""
    train_flag: Annotated[bool | str, allows("auto, or a value of the column")] = "auto"
    """In a split by flag, the value that marks a training row. auto knows true, T, yes, 1 and
    train."""
    split_seed: v.Seed = 0
    """The random seed of a table's split and folds."""
    folds: Annotated[Whole, whole(2, 100)] = 10
    """The number of folds in cross-validation. It is lowered if there are fewer rows or groups."""
    intercept: v.Switch = "auto"
    """Whether to fit an intercept, which is never penalised. auto is true for a table, and false
    for .npz, synthetic data and test problems."""
    standardize: v.Switch = "auto"
    """Whether to scale the features, and most dummies, before the penalty applies. auto is true for
    a table, and otherwise false."""
    synthetic: Synthetic = Synthetic()
    problem: Problem = Problem()

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.path, str) and self.path.lower().endswith(".npz")


class Ridge(Section):
    """The model, and its penalty λ."""

    effects: Literal["linear", "curves", "pairs", "auto"] = "linear"
    """The shape of the model. linear fits one slope for each number. curves fits a curve for each
    number, and an effect for every level. pairs adds interactions of two columns. auto takes the
    simplest of the three that is not clearly beaten out of sample, and adds a remainder for what
    more columns do together if that clearly gains 3%."""
    linear: v.Names = []
    """With curves, the columns that keep one slope and join no pair."""
    pairs: v.Pairs = "auto"
    """The pairs of columns to fit, such as [[age, sex]]. auto takes those that the data
    supports."""
    increasing: v.Names = []
    """Columns of numbers with which the prediction never falls, whatever the other columns are."""
    decreasing: v.Names = []
    """Columns of numbers with which it never rises."""
    operator: Literal["first_difference", "second_difference", None] = None
    """Penalise differences of neighbouring coefficients, as λ‖Lw‖². An .npz may hold its own L."""
    lambdas: v.Penalties = LAMBDAS
    """The λ at which the tables ridge_fits and coefficients show a fit. Each fit is cached. Zero
    and negative values are allowed. Unless effects is linear, the default is only 0.1, 1 and 10.
    With curves, λ multiplies each term's own penalty."""
    select: v.Selection = "auto"
    """The model's λ, or the criterion that chooses it: loo, gcv, kfold, kfold_1se, test_mse,
    l_curve, hkb, lawless_wang or discrepancy. auto is test_mse for synthetic data with test rows,
    discrepancy for a test problem, and otherwise loo."""
    noise: Annotated[Auto | v.Positive, allows("auto, or a positive number")] = "auto"
    """The standard deviation of the noise in y, for discrepancy. auto is the true one where that is
    known, and otherwise the estimate of least squares."""
    grid: Annotated[Auto | v.Positives, allows(f"auto, or positive numbers, {v.RANGE}")] = "auto"
    """Further λ to score. Each criterion's best among them is reported as grid_lambda. auto is 500
    values from 0.01 to 10 for synthetic data, and otherwise none."""
    refit: Annotated[bool, allows("true or false")] = True
    """Whether to fit again on all the rows, test rows too, for the tables final_model, intervals
    and residuals."""
    unpenalized: v.Names = []
    """Columns whose coefficients are not shrunk."""
    level: v.Fraction = 0.95
    """The confidence level of every interval."""
    intervals: Literal["auto", "constant", "local"] = "auto"
    """The width of prediction intervals. constant gives all rows one width. local takes a row's
    width from the errors of rows like it. auto is local."""

    page_rows: Annotated[bool, allows("true or false")] = False
    """Whether model.html holds some of the table's rows, and the IDs of all."""

    errors: Literal["auto", "classical", "robust", "cluster"] = "auto"
    """Standard errors. robust allows unequal variances, and cluster also allows correlation within
    groups or stretches of time. auto is cluster for groups, robust for sampling weights and
    overdispersed counts, and otherwise classical."""


class Descent(Section):
    """Gradient descent with a line search, at each (α, β)."""

    search: Annotated[str, allows("the name of a search")] = "armijo"
    """The line search, which chooses each step's length: armijo, warm, adaptive, nonmonotone,
    wolfe, interpolating, or a plug-in's file name without .py."""
    direction: Annotated[str, allows("the name of a direction")] = "gradient"
    """The rule that chooses which way to step: gradient, momentum, nesterov, conjugate, lbfgs, or a
    plug-in's name."""
    momentum: v.Fraction = 0.9
    """The share of the last direction that momentum keeps."""
    objective: v.Name = None
    """A plug-in's name, to descend on its function and not on the data's loss."""
    stop: Literal["gradient", "discrepancy"] = "gradient"
    """What ends a fixed-tolerance run. gradient: ‖∇J‖ falls to the tolerance. discrepancy: the
    training RMSE falls to ridge.noise."""
    lam: Annotated[
        Literal["auto", "selected"] | v.Penalty,
        allows("auto, selected or a number", alias="lambda"),
    ] = "auto"
    """The λ of the function that descent minimises. selected is the one that ridge.select chose.
    auto is 1.2 for synthetic data, 0 for a prescribed spectrum, and otherwise selected."""
    alphas: v.Axis = TENTHS
    """The grid's values of α, the share of the promised decrease that a step must deliver."""
    betas: v.Axis = TENTHS
    """The grid's values of β, by which each backtrack multiplies the step. For wolfe and
    interpolating, β is the constant c₂ of the test on the slope."""
    initial_step: v.Step = 1
    """The step s that each line search starts from. In "10/L", L is the largest curvature of J."""
    memory: Annotated[Whole, whole(1, 1000)] = 10
    """How many recent values of J the search nonmonotone compares with, the present one included.
    Also how many moves the direction lbfgs remembers."""
    start: v.Point = 0
    """The coefficients that descent starts from, in original units: one for all, or one each."""
    min_step: Annotated[v.Positive, allows("a number from 1e-150", ge=1e-150)] = 1e-16
    """The shortest step that a search may try. Below it, the run ends with the status
    step_underflow."""
    epochs: v.Epochs = 10_000
    """The number of epochs in a fixed-epoch run."""
    tolerance: Annotated[Auto | v.Positive, allows("auto, or a positive number")] = "auto"
    """The ‖∇J‖ that ends a fixed-tolerance run. auto is 1e-3 for synthetic data, and otherwise 1e-8
    of the first ‖∇J‖."""
    max_epochs: v.Epochs = 1_000_000
    """The most epochs that a fixed-tolerance run may take. No auto cap in the sections below
    exceeds it."""
    max_work: Annotated[Whole, whole(1, 10**15)] = 2_000_000_000
    """For any loss but squared error, a run also stops when its epochs times the number of entries
    in X reach this."""
    arithmetic: Literal["exact", "float64"] = "exact"
    """How a search's test is decided: exact by algebra, or float64 by evaluating J as a textbook
    would. Maps, tuning and baselines are always exact."""


class Roundoff(Section):
    """A comparison of the two arithmetics, on some rows of Armijo's grid."""

    alphas: v.Fractions = [0.9]
    """The α of those rows. [] turns the comparison off."""
    max_epochs: v.Cap = "auto"
    """The cap on each run. For float64, auto is 2e10 divided by the number of entries in X, or 1e9
    divided by it if there are over a million."""


class Atlas(Section):
    """A fine map of what descent costs at each (α, β)."""

    points: Annotated[Whole, whole(0, 1001)] = 181
    """The number of values of α, and of β. It must be at least 2, or 0 to turn the atlas off."""
    loss_points: Annotated[Whole, whole(2, 1001)] = 31
    """The limit on points for any loss but squared error."""
    slow_points: Annotated[Whole, whole(2, 1001)] = 13
    """The limit on points for a plug-in, and for any other method that has no compiled loop."""
    alpha_range: v.Ends = [0.05, 0.95]
    """Its lowest and highest α."""
    beta_range: v.Ends = [0.05, 0.95]
    """Its lowest and highest β."""
    max_epochs: v.Cap = "auto"
    """The cap on each run, here and in the test of resonance. auto is 5e6 / max(rank, 50), where
    rank is that of X. With auto, a map in which no run could finish is skipped."""


class Replicates(Section):
    """The study again, on data drawn anew or on a table resampled."""

    seeds: Annotated[Whole, whole(0, 10_000)] = 100
    """The number of replicates, whose seeds count from 0. 0 turns them off."""
    slow_seeds: Annotated[Whole, whole(1, 10_000)] = 4
    """For a plug-in, or any loss but squared error, the grid runs on at most this many of them."""
    max_rows: Annotated[Whole, whole(10, 1_000_000)] = 5000
    """A table with more training rows is thinned to about this many."""
    max_epochs: v.Cap = "auto"
    """The cap on each run. auto is 2.5e7 / max(rank, 50). With auto, the runs are skipped if none
    could finish."""
    max_minutes: v.Positive = 10
    """The time that one core may spend on fitting the replicates. Fewer are drawn if they would
    take longer, and none if that leaves a handful of over a minute each."""


class Resonance(Section):
    """A test of whether descent is faster when Armijo's search can reach a step near 1/L."""

    alphas: v.Fractions = [0.2, 0.4, 0.6]
    """The α at which each β of the grid is tested."""
    phases: Annotated[Whole, whole(0, 1000)] = 48
    """How many initial steps are tried for each β. 0 turns the test off."""


class Solvers(Section):
    """Standard methods, which are run untuned as baselines."""

    alpha: v.Fraction = 0.5
    """The α of the baselines that backtrack."""
    beta: v.Fraction = 0.5
    """The β of the baselines that backtrack."""
    max_epochs: v.Epochs = 200_000
    """The cap on each baseline."""


class Tuning(Section):
    """The search for each line search's best α, β and initial step."""

    trials: Annotated[Whole, whole(0, 1_000_000)] = 1000
    """The most settings that are tried for each search. 0 turns tuning off."""
    seeds: Annotated[Auto | v.Count, allows("auto, or a whole number from 0 to 10,000")] = "auto"
    """The number of replicates for tuning. The even ones tune, and the odd ones are held out. auto
    is 50, or 0 if replicates are off. With 0, tuning uses the data itself."""
    max_epochs: v.Cap = "auto"
    """The cap on each run. auto is 2.5e7 / max(rank, 50), and for a plug-in at most 50,000."""


class Suite(Section):
    """A ranking of many methods on many problems. The target suite runs it."""

    problems: Annotated[
        list[str | dict[str, Any]], allows("a list of names and of groups of keys", max_length=500)
    ] = []
    """The problems. Each entry is standard or cutest (a collection), one problem's name such as
    wood or cutest:ROSENBR, a plug-in's objective, or keys of the section data. [] means
    standard."""
    methods: Annotated[
        list[str | list[str] | dict[Literal["direction", "search"], str]],
        allows('a list such as ["lbfgs interpolating", barzilai_borwein]', max_length=200),
    ] = []
    """The methods. Each is one name, built in or a plug-in's, or a direction and a search. [] means
    the usual ones. SciPy's L-BFGS-B and CG always run too."""
    tolerance: v.Fraction = 1e-6
    """A problem is solved when J − J* has fallen to this share of its first value."""
    max_calls: Annotated[Whole, whole(10, 10**7)] = 10_000
    """The most calls that a method may make on one problem."""
    max_seconds: Annotated[v.Positive, allows("a positive number, up to 1,000,000", le=1e6)] = 20
    """The most time that a plug-in may take in one run, beyond that of the problem's own calls."""


class Figures(Section):
    """Every figure is written as PNG and SVG."""

    pdf: Annotated[bool, allows("true or false")] = False
    """Whether to write each figure as PDF too."""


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
    span: tuple[int, int] | None = Field(None, exclude=True)
    """If this is the config of some of the table's shards, the first and the one after the last."""
    round: int = Field(0, exclude=True)
    """If this is the config of one round of a streamed fit's passes, its number from 1."""
    figure: str = Field("", exclude=True)
    """If this is the config of one figure, its name."""
    in_suite: bool = Field(False, exclude=True)
    """Whether this is the config of one of the suite's problems."""
    whole: "Resolved | None" = Field(None, exclude=True, repr=False)
    """The config of the whole study, for that of some shards or of a figure."""
    points: list["Resolved"] = Field([], exclude=True)
    """The configs that `sweep` stands for."""

    def as_repeated(self) -> dict[str, Any]:
        """Return the keys that repeat this run. An `auto` may differ between a sweep's points."""
        keys = self.given if self.sweep else self.model_dump(by_alias=True)
        return {name: value for name, value in keys.items() if name != "results"}
