# The reference study. Edit and run again: only what changed is redone. See docs/config.md.
# Any grid may be a list, {start: 0.1, stop: 0.9, step: 0.1}, or
# {start: 0.01, stop: 10, num: 50, log: true}.

results: results              # The folder for every output.

plugins: []                   # Python files, each with a line search, a direction or an objective.
                              # See docs/searches.md.

data:                         # The table or the recipe, and how its rows are split.
  path: null                  # Delimited text, Parquet, Feather, a spreadsheet, JSON, ARFF, a file
                              # of Stata, SPSS or SAS, or .npz with X, y and perhaps w_true. Several
                              # files are one table. null: synthetic data, or a test problem.
  shard_mb: 400               # A Parquet file with more megabytes of values is split between its
                              # row groups.
  target: null                # The column to predict. Several share one decomposition, and each
                              # gets its own λ.
  id: null                    # A column that is no feature, and is copied to predictions.
  drop: []                    # Columns to leave out.
  categorical: []             # Columns that are categories, whatever they look like.
  numeric: []                 # Columns that are numbers, whatever they look like.
  dates: []                   # Columns of dates written as numbers, such as 20240131 or 45322.
  text: []                    # Columns of free text, which become words. Unless ridge.effects is
                              # linear, they are found.
  weights: null               # A column of row weights. Rows of weight 0 are left out.
  trials: null                # For a binomial target of proportions, the column of their numbers of
                              # trials.
  exposure: null              # For poisson and tweedie, a column such as time at risk, whose
                              # logarithm is the offset.
  split: random               # How test rows are chosen: random, or by flag, group or time.
  split_column: null          # The column of flags, groups or times. It is no feature, unless
                              # keep_time says so.
  keep_time: auto             # Keep the column of a split by time as a feature. auto does unless
                              # ridge.effects is linear.
  separator: auto             # Between cells. auto finds , ; | tabs and aligned spaces.
  quote: '"'                  # Around a cell that holds the separator.
  decimal: auto               # The decimal mark. auto goes by the file's own numbers.
  thousands: null             # The thousands separator. null allows any but the decimal mark.
  header_row: auto            # The header's line or row. With none, the columns are column_1,
                              # column_2 and so on.
  encoding: utf-8             # The text encoding, such as cp1252, gb18030 or utf-16.
  sheet: null                 # The worksheet. null is the first that has the target.
  # Texts and numbers that mean a missing value, besides the empty cell. age=99 holds for the
  # column age alone.
  missing: [NA, N/A, n/a, '#N/A', NaN, nan, 'null', 'NULL']
  date_format: auto           # dayfirst, monthfirst or a pattern such as %d/%m/%Y, where the dates
                              # leave it open.
  skip_bad_lines: false       # Leave out lines with too few or too many cells, and say so.
  on_missing: auto            # drop rows with a gap, or impute it. auto drops if that loses at most
                              # 5% of the rows that have a target.
  rare_levels: average        # average shrinks rare levels harder, and predicts a level that had
                              # one training row with its column's average effect. keep treats them
                              # like any level.
  reference: first            # The level that gets no dummy. A column with rare levels takes its
                              # commonest.
  transform: auto             # log fits the target's logarithm. auto does so only with
                              # ridge.effects auto, where that predicts better. Scores and
                              # predictions stay in its own units.
  family: auto                # The loss. auto is binomial for a target of two texts or booleans,
                              # multinomial for more texts, and otherwise gaussian.
  power: auto                 # For tweedie, the power of the mean that the variance follows. auto
                              # estimates it.
  positive: null              # For binomial, the class whose probability is predicted. null is the
                              # one that sorts last.
  test_fraction: auto         # The share of rows held out. auto is 0.3, and 0 for .npz. A test
                              # problem is never split. With 0, test columns are null.
  weighting: auto             # What weights mean for standard errors. counts: so many identical
                              # rows. auto is sampling for classes and counts, and for a measurement
                              # precision, unless its errors show otherwise.
  train_flag: auto            # The flag of a training row. auto knows true, T, yes, 1 and train.
  split_seed: 0               # Seeds a table's split and folds.
  folds: 10                   # K in K-fold. It is lowered to the number of rows or groups.
  intercept: auto             # Fit an intercept, never penalised. auto is true for a table, and
                              # false for .npz.
  standardize: auto           # Scale the features, most dummies too, so that λ applies on that
                              # scale. auto is as for intercept.

  synthetic:                  # The recipe for synthetic data.
    seed: 2025                # Seeds the data and its split.
    rows: 500                 # Training and test rows together.
    features: 50              # Columns of X.
    signal: 8                 # True weights that are not zero. Their sizes fall from 5 to 1.
    factors: 10               # Latent factors behind the features.
    loading_scale: 0.8        # Standard deviation of the factors' loadings.
    feature_noise: 0.1        # Standard deviation of each feature's own noise.
    target_noise: 1.0         # Standard deviation of the noise in y.

  problem:                    # A test problem with a known solution, instead of a table or the
                              # recipe.
    name: null                # spectrum has the eigenvalues that you prescribe. null: no test
                              # problem.
    size: 64                  # Its rows, and its columns.
    noise: 0.001              # ‖e‖/‖y‖, where e is added to the exact y.
    seed: 0                   # Seeds the noise, and a spectrum's rotations and solution.
    condition: 10000          # A spectrum's cond(XᵀX). Its eigenvalues run from 1 to this.
    shape: geometric          # How they are spaced. clusters has a fifth of them near the top, and
                              # the rest near 1.
    values: []                # The eigenvalues of XᵀX themselves, in place of size, condition and
                              # shape.

ridge:                        # The penalty λ.
  effects: linear             # curves: a curve for each number, and every level. pairs: those and
                              # interactions. auto: the simplest of the three that is not clearly
                              # beaten out of sample.
  linear: []                  # With curves, the columns that keep one slope and join no pair.
  pairs: auto                 # The pairs of columns to fit, such as [[age, sex]]. auto: those that
                              # the data supports.
  operator: null              # Penalise differences of neighbouring coefficients, as λ‖Lw‖². An
                              # .npz may hold its own L.
  # One cached fit for each. Zero and negative values are allowed. Unless effects is linear, this
  # default shrinks to 0.1, 1 and 10. With curves, λ multiplies each term's own penalty.
  lambdas: [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 3, 4, 5,
            7, 10, 30, 100, 300, 1000]
  select: auto                # A fixed λ, or the criterion: loo, gcv, kfold, kfold_1se, test_mse,
                              # l_curve, hkb, lawless_wang or discrepancy. auto is test_mse for
                              # synthetic data with test rows, discrepancy for a test problem, and
                              # otherwise loo.
  noise: auto                 # The standard deviation of the noise in y, for discrepancy. auto is
                              # the true one where that is known, and otherwise the estimate of
                              # least squares.
  grid: auto                  # Extra λ on the path, whose best is each criterion's grid_lambda.
                              # auto is 500 from 0.01 to 10 for synthetic data, and otherwise none.
  refit: true                 # Make final_model, intervals and residuals from all rows, test rows
                              # too.
  unpenalized: []             # Columns whose coefficients are not shrunk.
  level: 0.95                 # The level of every interval.
  intervals: auto             # Prediction intervals. local takes a row's from the errors of rows
                              # predicted like it. auto is constant with linear effects, and
                              # otherwise local.
  errors: auto                # Standard errors. robust allows unequal variances, and cluster also
                              # allows correlation within groups or stretches of time. auto is
                              # cluster for groups, robust for sampling weights and overdispersed
                              # counts, and otherwise classical.

descent:                      # Gradient descent with a line search, at each (α, β).
  search: armijo              # armijo, warm, adaptive, nonmonotone, wolfe, interpolating, or a
                              # plug-in's file name without .py.
  direction: gradient         # gradient, momentum, nesterov, conjugate, lbfgs, or a plug-in's name.
  momentum: 0.9               # The share of the last direction that momentum keeps.
  objective: null             # A plug-in's name, to descend on its function and not on the data's
                              # loss.
  stop: gradient              # discrepancy ends a run to the tolerance once the training RMSE falls
                              # to ridge.noise.
  lambda: auto                # A number, or selected. auto is 1.2 for synthetic data, 0 for a
                              # prescribed spectrum, and otherwise selected.
  # α, the share of the promised decrease that a step must deliver.
  alphas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  # β, by which each backtrack multiplies the step. For both Wolfe searches, it is c₂.
  betas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  initial_step: 1             # The step s that each line search starts from. In "10/L", L is the
                              # largest curvature of J.
  memory: 10                  # How many values of J nonmonotone compares with, the present one
                              # included, and how many pairs lbfgs keeps.
  start: 0                    # The coefficients that descent starts from, in original units: one
                              # for all, or one each.
  min_step: 1.0e-16           # A smaller step ends a run as step_underflow.
  epochs: 10000               # The length of a fixed-epoch run.
  tolerance: auto             # The ‖∇J‖ that ends a fixed-tolerance run. auto is 1e-3 for synthetic
                              # data, and otherwise 1e-8 of the first ‖∇J‖.
  max_epochs: 1000000         # The cap on a fixed-tolerance run, and on every auto cap below.
  max_work: 2000000000        # Beyond squared error, a cell also stops when its epochs times X's
                              # entries reach this.
  arithmetic: exact           # exact, or the textbook's float64. Maps, tuning and baselines are
                              # always exact.

roundoff:                     # Rows of Armijo's grid that are run in both arithmetics.
  alphas: [0.9]               # Their α. [] turns this off.
  max_epochs: auto            # Their cap. For float64, auto is 2e10 over the matrix's entries, or
                              # 1e9 beyond a million.

atlas:                        # A dense map of (α, β).
  points: 181                 # Values along each side, at least 2. 0 turns it off.
  loss_points: 31             # At most this many for any loss but squared error.
  slow_points: 13             # At most this many with no compiled loop: for a plug-in, or those
                              # losses without armijo.
  alpha_range: [0.05, 0.95]   # Its lowest and highest α.
  beta_range: [0.05, 0.95]    # Its lowest and highest β.
  max_epochs: auto            # The cap here and for resonance. auto is 5e6 / max(rank, 50), and
                              # skips a hopeless map.

replicates:                   # The study again, on data drawn anew or on a table resampled.
  seeds: 100                  # How many, from seed 0. 0 turns them off.
  slow_seeds: 4               # For a plug-in, or any loss but squared error, the grid runs on at
                              # most this many of them.
  max_rows: 5000              # A table with more training rows is thinned to about this many.
  max_epochs: auto            # The cap on each run. auto is 2.5e7 / max(rank, 50), and skips
                              # hopeless runs.
  max_minutes: 10             # Fewer are drawn if fitting them would take one core longer, and none
                              # if that leaves a handful of over a minute each.

resonance:                    # Each β of Armijo's grid again, with its steps slid past 1/L.
  alphas: [0.2, 0.4, 0.6]     # The α at which to do so.
  phases: 48                  # Initial steps tried for each β. 0 turns the test off.

solvers:                      # Other methods, as baselines.
  alpha: 0.5                  # α of the backtracking baselines.
  beta: 0.5                   # Their β.
  max_epochs: 200000          # The cap on each baseline.

tuning:                       # The search for each line search's best α, β and initial step.
  trials: 1000                # The most settings that are tried for each search. 0 turns tuning
                              # off.
  seeds: auto                 # Replicates. The even ones tune, and the odd ones are held out. auto
                              # is 50, or 0 if replicates are off. With 0, the data itself tunes.
  max_epochs: auto            # The cap on each run. auto is 2.5e7 / max(rank, 50), and for a plug-
                              # in at most 50,000.

suite:                        # Many methods on many problems. The target suite runs it.
  problems: []                # standard, the name of one of its problems or of a plug-in's
                              # objective, or keys of the section data. [] is standard.
  methods: []                 # Each is a direction and a search, or a baseline. [] is six usual
                              # ones. SciPy's L-BFGS-B and CG always run too.
  tolerance: 1.0e-06          # A problem is solved when ‖∇J‖ has fallen to this share of its first
                              # value.
  max_calls: 10000            # The cap on each run.

figures:                      # Every figure is written as PNG and SVG.
  pdf: false                  # Write it as PDF too.

sweep: {}                     # Keys of data, ridge or descent, each with a list of values, such as
                              # {data.synthetic.seed: [1, 2]}. The target sweep runs every
                              # combination.
