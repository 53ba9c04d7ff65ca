MODEL = DATASET + SOLVER + made_by(rules.assessment, "fits")
FINAL_MODEL = MODEL.under(derived.final)
ASSESSMENTS = made_by(rules.assessment, "assessments")
WORD = Code("report.notes.sentences:table")


rule diagnosis_table:
    """Say how ill-conditioned the data is, and which columns make it so."""
    input:
        model=MODEL,
        line=LINE,
    output:
        published(CACHE / "diagnosis_table/{key}/diagnosis.parquet", target="ridge"),
        published(CACHE / "diagnosis_table/{key}/features.parquet", target="ridge"),
        published(CACHE / "diagnosis_table/{key}/spectrum.parquet", target="ridge"),
        published(CACHE / "diagnosis_table/{key}/variance_proportions.parquet", target="ridge"),
        published(CACHE / "diagnosis_table/{key}/data_notes.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.diagnosis:tables",
        word=WORD,
        standardize=setting("data.standardize"),
        split=setting("data.split"),
    run:
        run_step(input, output, params, wildcards, log)


rule lambda_choices_table:
    """Put the criteria side by side, with the path that they chose on."""
    input:
        model=MODEL,
        paths=made_by(rules.path),
    output:
        published(CACHE / "lambda_choices_table/{key}/lambda_choices.parquet", target="ridge"),
        published(CACHE / "lambda_choices_table/{key}/lambda_path.parquet", target="ridge"),
        published(CACHE / "lambda_choices_table/{key}/ridge_trace.parquet", target="ridge"),
        published(CACHE / "lambda_choices_table/{key}/filter_factors.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.path:tables",
        criterion=setting("ridge.select"),
        standardize=setting("data.standardize"),
    run:
        run_step(input, output, params, wildcards, log)


rule ridge_fits_table:
    """Gather the fits at the configured λ."""
    input:
        fits=made_by(rules.fit, each=derived.lambdas),
        shards=made_by(rules.leave_out, under=sharding.each, when=sharding.has_usual_lambdas(True))
        + made_by(
            rules.leave_out_fits, under=sharding.each, when=sharding.has_usual_lambdas(False)
        ),
        data=DATASET,
        solver=SOLVER,
    output:
        published(CACHE / "ridge_fits_table/{key}/ridge_fits.parquet", target="ridge"),
        published(CACHE / "ridge_fits_table/{key}/coefficients.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.fits:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule model_table:
    """Save the model at the selected λ, beside least squares."""
    input:
        model=MODEL,
        assessments=ASSESSMENTS,
    output:
        published(CACHE / "model_table/{key}/model.parquet", target="ridge"),
        published(CACHE / "model_table/{key}/model_scores.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.model:tables",
        saving=setting(derived.saving),
    run:
        run_step(input, output, params, wildcards, log)


rule final_model_table:
    """Save the model that the same rules give on all rows, with λ chosen again."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        published(
            CACHE / "final_model_table/{key}/final_model.parquet",
            target="ridge",
            when=derived.refits,
        ),
    localrule: True
    params:
        call="regression.tables.model:final",
        saving=setting(derived.saving),
    run:
        run_step(input, output, params, wildcards, log)


rule relaxed_fit:
    """Fit the final model's terms with hardly any penalty, for intervals to be centred on."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        CACHE / "relaxed_fit/{key}/relaxed.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.shrinkage:relax",
    run:
        run_step(input, output, params, wildcards, log)


rule intervals_table:
    """Give the final model's standard errors and intervals, beside those of least squares."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
        relaxed=made_by(rules.relaxed_fit),
        shards=made_by(rules.pulls, under=sharding.each, when=sharding.needs_gradients).under(
            derived.final
        ),
    output:
        published(CACHE / "intervals_table/{key}/intervals.parquet", target="ridge"),
        CACHE / "intervals_table/{key}/notes.npz",
    localrule: True
    params:
        call="regression.tables.intervals:table",
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
        level=setting("ridge.level"),
    run:
        run_step(input, output, params, wildcards, log)


rule terms_table:
    """Give each of the final model's terms with its penalty, and each column's importance."""
    input:
        model=FINAL_MODEL,
    output:
        published(CACHE / "terms_table/{key}/terms.parquet", target="ridge"),
        published(CACHE / "terms_table/{key}/importance.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.terms:terms_and_importance",
    run:
        run_step(input, output, params, wildcards, log)


rule drivers_table:
    """Say what the final model's most important columns do, in the target's own units."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        published(
            CACHE / "drivers_table/{key}/drivers.parquet",
            target="ridge",
            when=derived.chooses_effects,
        ),
    localrule: True
    params:
        call="regression.tables.terms:drivers",
    run:
        run_step(input, output, params, wildcards, log)


rule effects_table:
    """Give each column's effect in the final model, with its interval."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
        relaxed=made_by(rules.relaxed_fit),
    output:
        published(
            CACHE / "effects_table/{key}/effects.parquet",
            target="ridge",
            when=derived.chooses_effects,
        ),
    localrule: True
    params:
        call="regression.tables.effects:table",
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
        level=setting("ridge.level"),
    run:
        run_step(input, output, params, wildcards, log)


rule examples:
    """Keep the final model's terms and a row, for the page to predict it."""
    input:
        model=FINAL_MODEL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        CACHE / "examples/{key}/examples.npz",
    localrule: True
    params:
        call="regression.tables.examples:for_page",
        has_rows=setting("ridge.page_rows"),
    run:
        run_step(input, output, params, wildcards, log)


rule identifiers:
    """Find the IDs of the rows that were assessed."""
    input:
        surveys=SURVEYS,
        pieces=made_by(rules.design, "pieces").under(derived.final),
        assessments=ASSESSMENTS.under(derived.final),
    output:
        CACHE / "identifiers/{key}/ids.npz",
    localrule: True
    params:
        call="regression.tables.identifiers:read",
        sources=setting(sharding.sources),
        dialect=setting(derived.dialect),
    run:
        run_step(input, output, params, wildcards, log)


rule design_matrix_table:
    """Write out the rows as the final model was fitted to them."""
    input:
        data=DATASET.under(derived.final),
        spectrum=SPECTRUM.under(derived.final),
    output:
        published(CACHE / "design_matrix_table/{key}/design_matrix.parquet", target="design_matrix"),
    localrule: True
    params:
        call="regression.tables.fits:design_matrix",
    run:
        run_step(input, output, params, wildcards, log)


rule scores_table:
    """Score ridge, least squares and the mean out of sample, and list each row's error."""
    input:
        trained=ASSESSMENTS,
        final=ASSESSMENTS.under(derived.final),
        model=FINAL_MODEL,
        line=LINE.under(derived.final),
        pool=made_by(rules.assessment, "pool").under(derived.final),
        on_intervals=made_by(rules.intervals_table, "notes"),
        ids=made_by(rules.identifiers, when=derived.is_table),
    output:
        published(CACHE / "scores_table/{key}/scores.parquet", target="ridge"),
        published(CACHE / "scores_table/{key}/residuals.parquet", target="ridge"),
        published(CACHE / "scores_table/{key}/confusion.parquet", target="ridge"),
        published(CACHE / "scores_table/{key}/thresholds.parquet", target="ridge"),
        published(CACHE / "scores_table/{key}/model_notes.parquet", target="ridge"),
    localrule: True
    params:
        call="regression.tables.scores:tables",
        word=WORD,
        scoring=setting(derived.scoring),
    run:
        run_step(input, output, params, wildcards, log)
