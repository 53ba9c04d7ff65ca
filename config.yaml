# The reference study. Edit and run again: only what changed is redone. See docs/config.md.
# Any grid may be a list, {start: 0.1, stop: 0.9, step: 0.1}, or
# {start: 0.01, stop: 10, num: 50, log: true}.

results: results              # The folder for every output. Allowed: a folder, with no { or }.

plugins: []                   # Python files, each with a line search, a direction or an objective.
                              # See docs/searches.md.

data:                         # Where the data comes from, how it is read, and how its rows are
                              # split.
  path: null                  # The table: delimited text, Parquet, Feather, a spreadsheet, JSON,
                              # ARFF, a file of Stata, SPSS or SAS, or .npz with X, y and perhaps
                              # w_true. Several files are read as one table. With null, the data is
                              # synthetic, or is a test problem. Allowed: a file, a folder, a glob,
                              # a list, or null.
  shard_mb: 400               # A Parquet file with more megabytes of values than this is read in
                              # parts of about this size, each by its own job. Allowed: a positive
                              # number.
  target: null                # The column to predict. If you list several, each gets its own λ, and
                              # they share one decomposition of the features. Allowed: a name, a
                              # list of up to 1,000, or null.
  id: null                    # A column that names the rows. It is not fitted, and is copied to
                              # predictions. Allowed: a name, or null.
  drop: []                    # Columns to leave out.
  categorical: []             # Columns that are categories, whatever they look like.
  numeric: []                 # Columns that are numbers, whatever they look like.
  dates: []                   # Columns of dates written as numbers, such as 20240131 or 45322.
  text: []                    # Columns of free text, whose words become features. Unless
                              # ridge.effects is linear, such columns are also found without being
                              # listed.
  weights: null               # A column of row weights. Rows of weight 0 are left out. Allowed: a
                              # name, or null.
  trials: null                # For a binomial target of proportions, the column of their numbers of
                              # trials. Allowed: a name, or null.
  exposure: null              # For poisson and tweedie, a column to which the target is
                              # proportional, such as time at risk. Its logarithm is the offset.
                              # Allowed: a name, or null.
  split: random               # How test rows are chosen: random, or by flag, group or time.
                              # Allowed: random, flag, group or time.
  split_column: null          # The column of flags, groups or times to split by. It is not fitted,
                              # unless keep_time or keep_group says so. Allowed: a name, or null.
  series: null                # In a split by time, a column such as the shop that tells several
                              # series apart. It is a category, whatever it looks like. Allowed: a
                              # name, or null.
  keep_time: auto             # Whether the column of a split by time is also fitted. With auto it
                              # is, unless ridge.effects is linear. Allowed: auto, true or false.
  keep_group: auto            # Whether each group of a split by group gets an effect of its own, so
                              # that other effects are measured within groups. With auto it does,
                              # unless ridge.effects is linear. Allowed: auto, true or false.
  separator: auto             # The character between cells. auto finds commas, semicolons, bars,
                              # tabs and aligned spaces. Allowed: auto, or one character or "\t".
  quote: '"'                  # The character that encloses a cell with the separator in it.
                              # Allowed: one character, or none.
  decimal: auto               # The decimal mark. auto goes by the file's own numbers. Allowed:
                              # auto, "." or ",".
  thousands: null             # The thousands separator. null allows any but the decimal mark.
                              # Allowed: ",", ".", " ", "'" or null.
  header_row: auto            # The number of the line or row that has the columns' names. With
                              # none, they are called column_1, column_2 and so on. Allowed: auto,
                              # none, or a number from 1.
  encoding: utf-8             # The text encoding, such as cp1252 or gb18030. A byte-order mark
                              # overrules it. Allowed: the name of a text encoding.
  sheet: null                 # The worksheet to read. null takes the first that has the target.
                              # Allowed: a name, or null.
  # Texts and numbers that mean a missing value, besides the empty cell. age=99 holds for the
  # column age alone.
  missing: [NA, N/A, n/a, '#N/A', NaN, nan, 'null', 'NULL']
  date_format: auto           # How to read dates that could be read in two ways: dayfirst,
                              # monthfirst, or a pattern such as %d/%m/%Y. Allowed: auto, dayfirst,
                              # monthfirst or a pattern.
  skip_bad_lines: false       # Leave out lines with too few or too many cells, and say so.
  on_missing: auto            # What to do with a row that has a missing value: drop the row, or
                              # impute (fill in) the value. auto is impute, and marks the gaps with
                              # a feature of their own. Allowed: auto, drop or impute.
  rare_levels: average        # How to treat a category's rare values. average shrinks them harder,
                              # and predicts one that had a single training row with its column's
                              # average effect. keep treats them like any other. Allowed: average or
                              # keep.
  reference: first            # The level of a category that the others are compared with, and that
                              # gets no dummy. A column with rare levels always takes its commonest.
                              # Allowed: first or commonest.
  transform: auto             # log fits the target's logarithm. auto does so only with
                              # ridge.effects auto, where that predicts better. Scores and
                              # predictions stay in its own units. Allowed: auto, none or log.
  family: auto                # The kind of target, which decides how errors are measured. auto is
                              # binomial for a target of two texts or booleans, multinomial for more
                              # texts, and otherwise gaussian. Where transform is left to a trial,
                              # so is the choice of poisson, gamma or tweedie. Allowed: auto,
                              # binomial, gamma, gaussian, huber, multinomial, poisson or tweedie.
  binary: auto                # Whether the family auto takes a target of 0s and 1s for two classes.
                              # With auto it does, unless ridge.effects is linear. ridgelab fit
                              # always does. Allowed: auto, true or false.
  power: auto                 # For tweedie, the power of the mean that the variance follows. auto
                              # estimates it. Allowed: auto, or a number between 1 and 2.
  positive: null              # For binomial, the class whose probability is predicted. null is the
                              # one that sorts last. Allowed: a class, or null.
  test_fraction: auto         # The share of the rows that is held out for testing. auto is 0.3, or
                              # 0 for .npz. A test problem is never split. With 0, the results' test
                              # scores are null. Allowed: auto, or a number from 0 to under 1.
  weighting: auto             # What the weights mean, for standard errors. precision: a row of more
                              # weight has less noise. sampling: it stands for more of the
                              # population. counts: it is so many identical rows. auto is sampling
                              # for classes and counts. For a measurement it is precision, unless
                              # the errors show otherwise. Allowed: auto, precision, sampling or
                              # counts.
  train_flag: auto            # In a split by flag, the value that marks a training row. auto knows
                              # true, T, yes, 1 and train. Allowed: auto, or a value of the column.
  split_seed: 0               # The random seed of a table's split and folds. Allowed: a whole
                              # number from 0 to 4,294,967,295.
  folds: 10                   # The number of folds in cross-validation. It is lowered if there are
                              # fewer rows or groups. Allowed: a whole number from 2 to 100.
  intercept: auto             # Whether to fit an intercept, which is never penalised. auto is true
                              # for a table, and false for .npz, synthetic data and test problems.
                              # Allowed: auto, true or false.
  standardize: auto           # Whether to scale the features, and most dummies, before the penalty
                              # applies. auto is true for a table, and otherwise false. Allowed:
                              # auto, true or false.

  synthetic:                  # The recipe for the synthetic data that is used when you name no
                              # table or test problem.
    seed: 2025                # The random seed of the data and of its split. Allowed: a whole
                              # number from 0 to 4,294,967,295.
    rows: 500                 # The number of rows, training and test rows together. Allowed: a
                              # whole number from 3 to 1,000,000.
    features: 50              # The number of columns of X. Allowed: a whole number from 1 to 5,000.
    signal: 8                 # How many true weights are not zero. Their sizes fall from 5 to 1.
                              # Allowed: a whole number from 1 to 5,000.
    factors: 10               # The number of hidden factors that the features are mixed from.
                              # Allowed: a whole number from 1 to 5,000.
    loading_scale: 0.8        # The standard deviation of the weights with which the factors are
                              # mixed. Allowed: a number from 0 to 1e10.
    feature_noise: 0.1        # The standard deviation of each feature's own noise. With less, the
                              # features are more nearly dependent. Allowed: a number from 0 to
                              # 1e10.
    target_noise: 1.0         # The standard deviation of the noise in y. Allowed: a number from 0
                              # to 1e10.

  problem:                    # A test problem with a known solution, instead of a table or the
                              # recipe.
    name: null                # The test problem, or null for none. spectrum has the eigenvalues
                              # that you prescribe. Allowed: shaw, phillips, foxgood, gravity,
                              # hilbert, spectrum or null.
    size: 64                  # The number of rows of X, which is square. Allowed: a whole number
                              # from 2 to 5,000.
    noise: 0.001              # The length of the noise that is added to y, as a share of the exact
                              # y's length. Allowed: a number from 0 to 1,000.
    seed: 0                   # The random seed of the noise, and of the matrix and solution of
                              # spectrum. Allowed: a whole number from 0 to 4,294,967,295.
    condition: 10000          # For spectrum, the condition number of XᵀX. Its eigenvalues run from
                              # 1 to this. Allowed: a number from 1 to 1e20.
    shape: geometric          # For spectrum, how the eigenvalues are spaced. clusters has a fifth
                              # of them near the top, and the rest near 1. Allowed: geometric,
                              # uniform, clusters or laplacian.
    values: []                # For spectrum, the eigenvalues of XᵀX themselves, in place of size,
                              # condition and shape. Allowed: up to 5,000 numbers from 1e-50 to
                              # 1e50, as a list or a range.

ridge:                        # The model, and its penalty λ.
  effects: linear             # The shape of the model. linear fits one slope for each number.
                              # curves fits a curve for each number, and an effect for every level.
                              # pairs adds interactions of two columns. auto takes the simplest of
                              # the three that is not clearly beaten out of sample, and adds a
                              # remainder for what more columns do together if that clearly gains
                              # 3%. Allowed: linear, curves, pairs or auto.
  linear: []                  # With curves, the columns that keep one slope and join no pair.
  pairs: auto                 # The pairs of columns to fit, such as [[age, sex]]. auto takes those
                              # that the data supports. Allowed: auto, or a list of pairs of names.
  increasing: []              # Columns of numbers with which the prediction never falls, whatever
                              # the other columns are.
  decreasing: []              # Columns of numbers with which it never rises.
  operator: null              # Penalise differences of neighbouring coefficients, as λ‖Lw‖². An
                              # .npz may hold its own L. Allowed: "first_difference",
                              # "second_difference" or null.
  # The λ at which the tables ridge_fits and coefficients show a fit. Each fit is cached. Zero and
  # negative values are allowed. Unless effects is linear, the default is only 0.1, 1 and 10. With
  # curves, λ multiplies each term's own penalty. Allowed: one or more numbers, as a list or a
  # range.
  lambdas: [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.2, 1.5, 2, 3, 4, 5,
            7, 10, 30, 100, 300, 1000]
  select: auto                # The model's λ, or the criterion that chooses it: loo, gcv, kfold,
                              # kfold_1se, test_mse, l_curve, hkb, lawless_wang or discrepancy. auto
                              # is test_mse for synthetic data with test rows, discrepancy for a
                              # test problem, and otherwise loo. Allowed: auto, the name of a
                              # criterion, or a number from 0.
  noise: auto                 # The standard deviation of the noise in y, for discrepancy. auto is
                              # the true one where that is known, and otherwise the estimate of
                              # least squares. Allowed: auto, or a positive number.
  grid: auto                  # Further λ to score. Each criterion's best among them is reported as
                              # grid_lambda. auto is 500 values from 0.01 to 10 for synthetic data,
                              # and otherwise none. Allowed: auto, or positive numbers, as a list or
                              # a range.
  refit: true                 # Whether to fit again on all the rows, test rows too, for the tables
                              # final_model, intervals and residuals.
  unpenalized: []             # Columns whose coefficients are not shrunk.
  level: 0.95                 # The confidence level of every interval. Allowed: a number strictly
                              # between 0 and 1.
  intervals: auto             # The width of prediction intervals. constant gives all rows one
                              # width. local takes a row's width from the errors of rows like it.
                              # auto is local. Allowed: auto, constant or local.
  page_rows: false            # Whether model.html holds some of the table's rows, and the IDs of
                              # all.
  errors: auto                # Standard errors. robust allows unequal variances, and cluster also
                              # allows correlation within groups or stretches of time. auto is
                              # cluster for groups, robust for sampling weights and overdispersed
                              # counts, and otherwise classical. Allowed: auto, classical, robust or
                              # cluster.

descent:                      # Gradient descent with a line search, at each (α, β).
  search: armijo              # The line search, which chooses each step's length: armijo, warm,
                              # adaptive, nonmonotone, wolfe, interpolating, or a plug-in's file
                              # name without .py. Allowed: the name of a search.
  direction: gradient         # The rule that chooses which way to step: gradient, momentum,
                              # nesterov, conjugate, lbfgs, or a plug-in's name. Allowed: the name
                              # of a direction.
  momentum: 0.9               # The share of the last direction that momentum keeps. Allowed: a
                              # number strictly between 0 and 1.
  objective: null             # A plug-in's name, to descend on its function and not on the data's
                              # loss. Allowed: a name, or null.
  stop: gradient              # What ends a fixed-tolerance run. gradient: ‖∇J‖ falls to the
                              # tolerance. discrepancy: the training RMSE falls to ridge.noise.
                              # Allowed: gradient or discrepancy.
  lambda: auto                # The λ of the function that descent minimises. selected is the one
                              # that ridge.select chose. auto is 1.2 for synthetic data, 0 for a
                              # prescribed spectrum, and otherwise selected. Allowed: auto, selected
                              # or a number.
  # The grid's values of α, the share of the promised decrease that a step must deliver. Allowed:
  # one or more numbers strictly between 0 and 1, as a list or a range.
  alphas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  # The grid's values of β, by which each backtrack multiplies the step. For wolfe and
  # interpolating, β is the constant c₂ of the test on the slope. Allowed: one or more numbers
  # strictly between 0 and 1, as a list or a range.
  betas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
  initial_step: 1             # The step s that each line search starts from. In "10/L", L is the
                              # largest curvature of J. Allowed: a positive number, or a multiple of
                              # 1/L such as "10/L".
  memory: 10                  # How many recent values of J the search nonmonotone compares with,
                              # the present one included. Also how many moves the direction lbfgs
                              # remembers. Allowed: a whole number from 1 to 1,000.
  start: 0                    # The coefficients that descent starts from, in original units: one
                              # for all, or one each. Allowed: a number, or a list of numbers.
  min_step: 1.0e-16           # The shortest step that a search may try. Below it, the run ends with
                              # the status step_underflow. Allowed: a number from 1e-150.
  epochs: 10000               # The number of epochs in a fixed-epoch run. Allowed: a whole number
                              # from 1 to 100,000,000.
  tolerance: auto             # The ‖∇J‖ that ends a fixed-tolerance run. auto is 1e-3 for synthetic
                              # data, and otherwise 1e-8 of the first ‖∇J‖. Allowed: auto, or a
                              # positive number.
  max_epochs: 1000000         # The most epochs that a fixed-tolerance run may take. No auto cap in
                              # the sections below exceeds it. Allowed: a whole number from 1 to
                              # 100,000,000.
  max_work: 2000000000        # For any loss but squared error, a run also stops when its epochs
                              # times the number of entries in X reach this. Allowed: a whole number
                              # from 1 to 1,000,000,000,000,000.
  arithmetic: exact           # How a search's test is decided: exact by algebra, or float64 by
                              # evaluating J as a textbook would. Maps, tuning and baselines are
                              # always exact. Allowed: exact or float64.

roundoff:                     # A comparison of the two arithmetics, on some rows of Armijo's grid.
  alphas: [0.9]               # The α of those rows. [] turns the comparison off. Allowed: numbers
                              # strictly between 0 and 1, as a list or a range.
  max_epochs: auto            # The cap on each run. For float64, auto is 2e10 divided by the number
                              # of entries in X, or 1e9 divided by it if there are over a million.
                              # Allowed: auto, or a whole number from 1 to 100,000,000.

atlas:                        # A fine map of what descent costs at each (α, β).
  points: 181                 # The number of values of α, and of β. It must be at least 2, or 0 to
                              # turn the atlas off. Allowed: a whole number from 0 to 1,001.
  loss_points: 31             # The limit on points for any loss but squared error. Allowed: a whole
                              # number from 2 to 1,001.
  slow_points: 13             # The limit on points for a plug-in, and for any other method that has
                              # no compiled loop. Allowed: a whole number from 2 to 1,001.
  alpha_range: [0.05, 0.95]   # Its lowest and highest α. Allowed: two numbers strictly between 0
                              # and 1.
  beta_range: [0.05, 0.95]    # Its lowest and highest β. Allowed: two numbers strictly between 0
                              # and 1.
  max_epochs: auto            # The cap on each run, here and in the test of resonance. auto is 5e6
                              # / max(rank, 50), where rank is that of X. With auto, a map in which
                              # no run could finish is skipped. Allowed: auto, or a whole number
                              # from 1 to 100,000,000.

replicates:                   # The study again, on data drawn anew or on a table resampled.
  seeds: 100                  # The number of replicates, whose seeds count from 0. 0 turns them
                              # off. Allowed: a whole number from 0 to 10,000.
  slow_seeds: 4               # For a plug-in, or any loss but squared error, the grid runs on at
                              # most this many of them. Allowed: a whole number from 1 to 10,000.
  max_rows: 5000              # A table with more training rows is thinned to about this many.
                              # Allowed: a whole number from 10 to 1,000,000.
  max_epochs: auto            # The cap on each run. auto is 2.5e7 / max(rank, 50). With auto, the
                              # runs are skipped if none could finish. Allowed: auto, or a whole
                              # number from 1 to 100,000,000.
  max_minutes: 10             # The time that one core may spend on fitting the replicates. Fewer
                              # are drawn if they would take longer, and none if that leaves a
                              # handful of over a minute each. Allowed: a positive number.

resonance:                    # A test of whether descent is faster when Armijo's search can reach a
                              # step near 1/L.
  alphas: [0.2, 0.4, 0.6]     # The α at which each β of the grid is tested. Allowed: numbers
                              # strictly between 0 and 1, as a list or a range.
  phases: 48                  # How many initial steps are tried for each β. 0 turns the test off.
                              # Allowed: a whole number from 0 to 1,000.

solvers:                      # Standard methods, which are run untuned as baselines.
  alpha: 0.5                  # The α of the baselines that backtrack. Allowed: a number strictly
                              # between 0 and 1.
  beta: 0.5                   # The β of the baselines that backtrack. Allowed: a number strictly
                              # between 0 and 1.
  max_epochs: 200000          # The cap on each baseline. Allowed: a whole number from 1 to
                              # 100,000,000.

tuning:                       # The search for each line search's best α, β and initial step.
  trials: 1000                # The most settings that are tried for each search. 0 turns tuning
                              # off. Allowed: a whole number from 0 to 1,000,000.
  seeds: auto                 # The number of replicates for tuning. The even ones tune, and the odd
                              # ones are held out. auto is 50, or 0 if replicates are off. With 0,
                              # tuning uses the data itself. Allowed: auto, or a whole number from 0
                              # to 10,000.
  max_epochs: auto            # The cap on each run. auto is 2.5e7 / max(rank, 50), and for a plug-
                              # in at most 50,000. Allowed: auto, or a whole number from 1 to
                              # 100,000,000.

suite:                        # A ranking of many methods on many problems. The target suite runs
                              # it.
  problems: []                # The problems. Each entry is standard or cutest (a collection), one
                              # problem's name such as wood or cutest:ROSENBR, a plug-in's
                              # objective, or keys of the section data. [] means standard. Allowed:
                              # a list of names and of groups of keys.
  methods: []                 # The methods. Each is one name, built in or a plug-in's, or a
                              # direction and a search. [] means the usual ones. SciPy's L-BFGS-B
                              # and CG always run too. Allowed: a list such as ["lbfgs
                              # interpolating", barzilai_borwein].
  tolerance: 1.0e-06          # A problem is solved when J − J* has fallen to this share of its
                              # first value. Allowed: a number strictly between 0 and 1.
  max_calls: 10000            # The most calls that a method may make on one problem. Allowed: a
                              # whole number from 10 to 10,000,000.
  max_seconds: 20             # The most time that a plug-in may take in one run, beyond that of the
                              # problem's own calls. Allowed: a positive number, up to 1,000,000.

figures:                      # Every figure is written as PNG and SVG.
  pdf: false                  # Whether to write each figure as PDF too.

sweep: {}                     # Keys of data, ridge or descent, each with a list of values, such as
                              # {data.synthetic.seed: [1, 2]}. The target sweep runs every
                              # combination. Allowed: keys, each with a list.
