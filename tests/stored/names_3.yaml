# What commit d76b222 released. Later versions may add to these, and take nothing away.
flags:
  run: --categorical --date-format --dates --decimal --drop --effects --encoding --exposure --family --header-row
    --id --missing --numeric --on-missing --positive --power --quote --reference --results --separator
    --sheet --skip-bad-lines --synthetic --target --text --thousands --transform --trials --weights
  fit: --categorical --date-format --dates --decimal --drop --effects --encoding --exposure --family --header-row
    --id --missing --numeric --on-missing --positive --power --quote --reference --results --separator
    --sheet --skip-bad-lines --target --text --thousands --transform --trials --weights
  predict: --date-format --decimal --encoding --header-row --id --missing --output --quote --separator
    --sheet --skip-bad-lines --thousands
keys: results plugins data data.path data.shard_mb data.target data.id data.drop data.categorical data.numeric
  data.dates data.text data.weights data.trials data.exposure data.split data.split_column data.keep_time
  data.separator data.quote data.decimal data.thousands data.header_row data.encoding data.sheet data.missing
  data.date_format data.skip_bad_lines data.on_missing data.rare_levels data.reference data.transform
  data.family data.power data.positive data.test_fraction data.weighting data.train_flag data.split_seed
  data.folds data.intercept data.standardize data.synthetic data.synthetic.seed data.synthetic.rows data.synthetic.features
  data.synthetic.signal data.synthetic.factors data.synthetic.loading_scale data.synthetic.feature_noise
  data.synthetic.target_noise data.problem data.problem.name data.problem.size data.problem.noise data.problem.seed
  data.problem.condition data.problem.shape data.problem.values ridge ridge.effects ridge.linear ridge.pairs
  ridge.operator ridge.lambdas ridge.select ridge.noise ridge.grid ridge.refit ridge.unpenalized ridge.level
  ridge.intervals ridge.errors descent descent.search descent.direction descent.momentum descent.objective
  descent.stop descent.lambda descent.alphas descent.betas descent.initial_step descent.memory descent.start
  descent.min_step descent.epochs descent.tolerance descent.max_epochs descent.max_work descent.arithmetic
  roundoff roundoff.alphas roundoff.max_epochs atlas atlas.points atlas.loss_points atlas.slow_points
  atlas.alpha_range atlas.beta_range atlas.max_epochs replicates replicates.seeds replicates.slow_seeds
  replicates.max_rows replicates.max_epochs replicates.max_minutes resonance resonance.alphas resonance.phases
  solvers solvers.alpha solvers.beta solvers.max_epochs tuning tuning.trials tuning.seeds tuning.max_epochs
  suite suite.problems suite.methods suite.tolerance suite.max_calls figures figures.pdf sweep
tables:
  atlas: alpha beta status epochs backtracks calls search direction
  cell_histories: alpha beta epoch objective gap grad_norm distance step true_distance
  cell_summary: goal alpha beta single_run lower_decile median upper_decile median_rank win_share converged_share
    neighbour_median score search
  coefficients: lambda feature value
  columns: column role kind features missing what
  components: component curvature gradient
  confusion: actual predicted rows share
  data_notes: level text code fields
  demonstration: epoch objective gap grad_norm distance step alpha beta closed_form_gradient true_distance
  demonstration_weights: feature descent closed_form true_weight
  descent: mode alpha beta lambda status epochs backtracks grad_norm distance relative_distance calls
    search direction
  diagnosis: n_train n_test p rank cond_gram cond_gram_raw cond_gram_scaled cond_gram_ridge selected_lambda
    summary target intercept standardized transform family effects parameters fitted_features is_sparse
    has_operator
  dynamics: alpha beta status epochs predicted_epochs mean_step_l step_variation lowest_rung highest_rung
    rungs_used locked cycle_length detuning oscillation search
  features: feature centre scale vif true_weight deviation penalized
  filter_factors: lambda component sigma filter_factor
  final_model: feature ridge
  findings: id statement criterion verdict evidence
  histories: epoch objective gap grad_norm distance step alpha beta view true_distance
  importance: column importance
  intervals: model feature estimate standard_error lower upper method effective_units
  lambda_choices: criterion lambda value at_edge selected grid_lambda df test_mse sklearn_alpha glmnet_lambda
    mass_lambda lambda_low lambda_high
  lambda_path: lambda train_mse test_mse gcv df weight_norm error_norm signal_error_norm null_error_norm
    squared_bias variance loo_mse kfold_mse kfold_se curvature
  model: feature ridge least_squares
  model_notes: level text code fields
  model_scores: model lambda df train_mse test_mse
  objective: lambda minimum lipschitz convexity first_grad_norm tolerance flow_time initial_step family
    components above_gap gap_top_l gap_bottom_l stop
  outlook: part cap needed_epochs hopeless enough_lambda
  recommendation: kind goal alpha beta single_run lower_decile median upper_decile median_rank win_share
    converged_share neighbour_median score search
  replicate_coefficients: seed feature ridge least_squares true_weight
  replicate_lambdas: seed criterion lambda at_edge
  replicates: seed alpha beta status epochs backtracks calls search direction
  residuals: row actual predicted leverage error_share sampled
  resonance: alpha beta detuning initial_step status epochs backtracks calls
  ridge_fits: lambda train_mse test_mse loo_mse gcv df weight_norm error_norm signal_error_norm null_error_norm
    squared_bias variance is_minimum
  ridge_trace: lambda feature weight
  roundoff: arithmetic mode alpha beta lambda status epochs backtracks grad_norm distance relative_distance
    calls search direction
  scores: scored_on rows model lambda rmse rmse_lower rmse_upper r2 r2_lower r2_upper excess excess_lower
    excess_upper level
  search_grids: alpha beta status epochs backtracks calls search direction
  solver_histories: method epoch calls gap grad_norm
  solvers: method status epochs objective_calls gradient_calls hessian_products grad_norm distance calls
  spectrum: component sigma eigenvalue projection
  spread: alpha beta epochs_low epochs_high total_loops_low total_loops_high
  terms: term kind columns features penalized lambda df
  tuned: search alpha beta initial_step initial_step_l epochs backtracks calls holdout_median_calls holdout_median_loops
    holdout_worst_calls calls_low calls_high shortest_step_l mean_step_l longest_step_l lipschitz_calls
    trials tuning_seeds holdout_seeds status failure recommended direction trials_drawn not_compiled alpha_low
    alpha_high beta_low beta_high initial_step_l_low initial_step_l_high ranked
  tuned_map: alpha beta status epochs backtracks calls search direction
  variance_proportions: component condition_index feature proportion
  workload: part asked run seconds
figures: 01_demonstration 02_weight_error 03_signal_and_null 04_spectrum 05_train_and_test 06_bias_and_variance
  07_gradient_map 08_objective_samples 09_gradient_panels 10_gradient_by_beta 11_two_pairs 12_gap_panels
  13_epochs_map 14_loops_map 15_roundoff 16_picard 17_collinearity 18_ridge_trace 19_criteria 20_atlas
  21_mean_step 22_resonance 23_replicate_maps 24_replicate_fits 25_solvers 26_solver_histories 27_tuned
outputs: figures/01_demonstration.pdf figures/01_demonstration.png figures/01_demonstration.svg figures/02_weight_error.pdf
  figures/02_weight_error.png figures/02_weight_error.svg figures/03_signal_and_null.pdf figures/03_signal_and_null.png
  figures/03_signal_and_null.svg figures/04_spectrum.pdf figures/04_spectrum.png figures/04_spectrum.svg
  figures/05_train_and_test.pdf figures/05_train_and_test.png figures/05_train_and_test.svg figures/06_bias_and_variance.pdf
  figures/06_bias_and_variance.png figures/06_bias_and_variance.svg figures/07_gradient_map.pdf figures/07_gradient_map.png
  figures/07_gradient_map.svg figures/08_objective_samples.pdf figures/08_objective_samples.png figures/08_objective_samples.svg
  figures/09_gradient_panels.pdf figures/09_gradient_panels.png figures/09_gradient_panels.svg figures/10_gradient_by_beta.pdf
  figures/10_gradient_by_beta.png figures/10_gradient_by_beta.svg figures/11_two_pairs.pdf figures/11_two_pairs.png
  figures/11_two_pairs.svg figures/12_gap_panels.pdf figures/12_gap_panels.png figures/12_gap_panels.svg
  figures/13_epochs_map.pdf figures/13_epochs_map.png figures/13_epochs_map.svg figures/14_loops_map.pdf
  figures/14_loops_map.png figures/14_loops_map.svg figures/15_roundoff.pdf figures/15_roundoff.png figures/15_roundoff.svg
  figures/16_picard.pdf figures/16_picard.png figures/16_picard.svg figures/17_collinearity.pdf figures/17_collinearity.png
  figures/17_collinearity.svg figures/18_ridge_trace.pdf figures/18_ridge_trace.png figures/18_ridge_trace.svg
  figures/19_criteria.pdf figures/19_criteria.png figures/19_criteria.svg figures/20_atlas.pdf figures/20_atlas.png
  figures/20_atlas.svg figures/21_mean_step.pdf figures/21_mean_step.png figures/21_mean_step.svg figures/22_resonance.pdf
  figures/22_resonance.png figures/22_resonance.svg figures/23_replicate_maps.pdf figures/23_replicate_maps.png
  figures/23_replicate_maps.svg figures/24_replicate_fits.pdf figures/24_replicate_fits.png figures/24_replicate_fits.svg
  figures/25_solvers.pdf figures/25_solvers.png figures/25_solvers.svg figures/26_solver_histories.pdf
  figures/26_solver_histories.png figures/26_solver_histories.svg figures/27_tuned.pdf figures/27_tuned.png
  figures/27_tuned.svg figures/28_early_stopping.pdf figures/28_early_stopping.png figures/28_early_stopping.svg
  figures/suite_profiles.pdf figures/suite_profiles.png figures/suite_profiles.svg figures/sweep_costs.pdf
  figures/sweep_costs.png figures/sweep_costs.svg figures/sweep_lambdas.pdf figures/sweep_lambdas.png
  figures/sweep_lambdas.svg figures/sweep_maps.pdf figures/sweep_maps.png figures/sweep_maps.svg model.html
  provenance.json report.html resolved_config.yaml tables/atlas.parquet tables/cell_histories.parquet
  tables/cell_summary.parquet tables/coefficients.parquet tables/columns.parquet tables/components.parquet
  tables/confusion.parquet tables/data_notes.parquet tables/demonstration.parquet tables/demonstration_weights.parquet
  tables/descent.parquet tables/design_matrix.parquet tables/diagnosis.parquet tables/dynamics.parquet
  tables/early_stopping.parquet tables/effects.parquet tables/features.parquet tables/filter_factors.parquet
  tables/final_model.parquet tables/findings.parquet tables/histories.parquet tables/importance.parquet
  tables/intervals.parquet tables/lambda_choices.parquet tables/lambda_path.parquet tables/model.parquet
  tables/model_notes.parquet tables/model_scores.parquet tables/objective.parquet tables/outlook.parquet
  tables/profiles.parquet tables/recommendation.parquet tables/replicate_coefficients.parquet tables/replicate_lambdas.parquet
  tables/replicates.parquet tables/residuals.parquet tables/resonance.parquet tables/ridge_fits.parquet
  tables/ridge_trace.parquet tables/roundoff.parquet tables/scores.parquet tables/search_grids.parquet
  tables/solver_histories.parquet tables/solvers.parquet tables/spectrum.parquet tables/spread.parquet
  tables/suite.parquet tables/suite_ranking.parquet tables/sweep_descent.parquet tables/sweep_lambdas.parquet
  tables/terms.parquet tables/tuned.parquet tables/tuned_map.parquet tables/variance_proportions.parquet
  tables/workload.parquet
functions:
  RidgeClassifier: (lam='loo', *, intercept=True, standardize=True, unpenalized=(), errors='auto', level=0.95,
    cv=None, data=None, effects='linear', linear=(), pairs='auto')
  RidgeRegressor: (lam='loo', family='gaussian', *, intercept=True, standardize=True, unpenalized=(),
    log_target=False, errors='auto', level=0.95, cv=None, data=None, effects='linear', linear=(), pairs='auto',
    intervals='auto', power='auto')
  atlas: (eigenvalues, gradient, alphas, betas, *, search='armijo', direction='gradient', initial_step=1.0,
    tolerance=None, max_epochs=1000000, min_step=1e-16, memory=10)
  choose_lambda: (x, y, *, criterion='loo', intercept=True, standardize=True, weights=None, folds=10,
    seed=0)
  descend: (x, y, *, lam, alpha, beta, intercept=True, standardize=True, weights=None, tolerance=None,
    max_epochs=1000000, initial_step=1.0, min_step=1e-16, arithmetic='exact', search='armijo', start=0,
    direction='gradient')
  diagnose: (x, *, names=None, intercept=True, weights=None)
  load_history: (results, mode, alpha, beta)
  load_model: (path)
  RidgeRegressor.fit: (self, X, y, sample_weight=None, groups=None)
  RidgeRegressor.predict: (self, X)
  RidgeRegressor.predict_interval: (self, X, level=None)
  RidgeRegressor.summary: (self)
  RidgeRegressor.save: (self, path)
  RidgeClassifier.fit: (self, X, y, sample_weight=None, groups=None)
  RidgeClassifier.predict: (self, X)
  RidgeClassifier.predict_proba: (self, X)
  RidgeClassifier.decision_function: (self, X)
  RidgeClassifier.predict_interval: (self, X, level=None)
  RidgeClassifier.summary: (self)
  RidgeClassifier.save: (self, path)
  RidgeRegressor.explain: (self, X)
  RidgeClassifier.explain: (self, X)
results:
  RidgeRegressor: effects_ importance_ terms_ confusion_ explain effects linear pairs intervals power
    power_
  RidgeClassifier: effects_ importance_ terms_ confusion_ explain effects linear pairs
  load_model: explain
