CHOSEN = dict(data=DATASET, solver=SOLVER, fits=made_by(rules.assessment, "fits"))
FINAL = {name: files.under(derived.final) for name, files in CHOSEN.items()}
ASSESSMENTS = made_by(rules.assessment, "assessments")
WORD = Code("report.notes.sentences:table")


rule diagnosis_table:
    """Say how ill-conditioned the data is, and which columns make it so."""
    input:
        **CHOSEN,
        line=LINE,
    output:
        tables(
            "diagnosis_table",
            "diagnosis",
            "features",
            "spectrum",
            "variance_proportions",
            "data_notes",
            target="ridge",
        ),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.diagnosis:tables",
        word=WORD,
        standardize=setting("data.standardize"),
        split=setting("data.split"),
    run:
        run_step(input, output, params, wildcards, log)


rule lambda_choices_table:
    """Put the criteria side by side, with the path that they chose on."""
    input:
        **CHOSEN,
        paths=made_by(rules.path),
    output:
        tables(
            "lambda_choices_table",
            "lambda_choices",
            "lambda_path",
            "ridge_trace",
            "filter_factors",
            target="ridge",
        ),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.path:tables",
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
        tables("ridge_fits_table", "ridge_fits", "coefficients", target="ridge"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.fits:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule model_table:
    """Save the model at the selected λ, beside least squares."""
    input:
        **CHOSEN,
        assessments=ASSESSMENTS,
    output:
        tables("model_table", "model", "model_scores", target="ridge"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.model:tables",
        saving=setting(derived.saving),
    run:
        run_step(input, output, params, wildcards, log)


rule final_model_table:
    """Save the model that the same rules give on all rows, with λ chosen again."""
    input:
        **FINAL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        tables("final_model_table", "final_model", target="ridge", when=derived.refits),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.model:final",
        saving=setting(derived.saving),
    run:
        run_step(input, output, params, wildcards, log)


rule intervals_table:
    """Give the final model's standard errors and intervals, beside those of least squares."""
    input:
        **FINAL,
        assessments=ASSESSMENTS.under(derived.final),
        shards=made_by(rules.pulls, under=sharding.each, when=sharding.needs_pulls).under(
            derived.final
        ),
    output:
        tables("intervals_table", "intervals", target="ridge"),
        cached("intervals_table", "notes"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.intervals:table",
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
        level=setting("ridge.level"),
    run:
        run_step(input, output, params, wildcards, log)


rule terms_table:
    """Give each of the final model's terms with its penalty, and each column's importance."""
    input:
        **FINAL,
    output:
        tables("terms_table", "terms", "importance", target="ridge"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.terms:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule effects_table:
    """Give each column's effect in the final model, with its interval."""
    input:
        **FINAL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        tables("effects_table", "effects", target="ridge", when=derived.chooses_effects),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.effects:table",
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
        level=setting("ridge.level"),
    run:
        run_step(input, output, params, wildcards, log)


rule examples:
    """Keep a few rows with the final model's terms, for the page to predict them."""
    input:
        **FINAL,
        assessments=ASSESSMENTS.under(derived.final),
    output:
        cached("examples", "examples"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.examples:as_json",
    run:
        run_step(input, output, params, wildcards, log)


rule identifiers:
    """Find the IDs of the rows that were assessed."""
    input:
        surveys=SURVEYS,
        pieces=made_by(rules.design, "pieces").under(derived.final),
        assessments=ASSESSMENTS.under(derived.final),
    output:
        cached("identifiers", "ids"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.identifiers:read",
        sources=setting(sharding.sources),
        dialect=setting(derived.dialect),
    run:
        run_step(input, output, params, wildcards, log)


rule design_matrix_table:
    """Write out the rows as the final model was fitted to them."""
    input:
        data=FINAL["data"],
        spectrum=SPECTRUM.under(derived.final),
    output:
        tables("design_matrix_table", "design_matrix", target="design_matrix"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.design_matrix:table",
    run:
        run_step(input, output, params, wildcards, log)


rule scores_table:
    """Score ridge, least squares and the mean out of sample, and list each row's error."""
    input:
        trained=ASSESSMENTS,
        final=ASSESSMENTS.under(derived.final),
        data=FINAL["data"],
        line=LINE.under(derived.final),
        fits=FINAL["fits"],
        pool=made_by(rules.assessment, "pool").under(derived.final),
        on_intervals=made_by(rules.intervals_table, "notes"),
        ids=made_by(rules.identifiers, when=derived.is_table),
    output:
        tables("scores_table", "scores", "residuals", "confusion", "model_notes", target="ridge"),
    log:
        logged(),
    localrule: True
    params:
        call="ridge.tables.scores:tables",
        word=WORD,
        scoring=setting(derived.scoring),
    run:
        run_step(input, output, params, wildcards, log)
