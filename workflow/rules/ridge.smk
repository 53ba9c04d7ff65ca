rule decomposition:
    """Reduce the rows to small factors with a running QR, and take their SVD."""
    input:
        data=DATASET,
        shards=made_by(rules.merge, under=sharding.groups),
    output:
        cached("decomposition", "spectrum", "folds", "solver"),
    log:
        logged(),
    priority: 1
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.decomposition:decomposition",
        intercept=setting("data.intercept"),
        standardize=setting("data.standardize"),
    run:
        run_step(input, output, params, wildcards, log)


SPECTRUM = made_by(rules.decomposition, "spectrum").under(sharding.whole)
FOLDS = made_by(rules.decomposition, "folds").under(sharding.whole)
SOLVER = made_by(rules.decomposition, "solver").under(sharding.whole)


rule fit:
    """Fit one configured λ."""
    input:
        solver=SOLVER,
        truth=made_by(rules.design, "truth"),
    output:
        cached("fit", "{lam}"),
    log:
        logged("{lam}"),
    localrule: True
    params:
        call="ridge.tables.fits:fit",
    run:
        run_step(input, output, params, wildcards, log)


rule leave_out:
    """Score one shard's rows by leave-one-out, along the path."""
    input:
        data=ENCODED,
        spectrum=SPECTRUM,
    output:
        cached("leave_out", "sums"),
    log:
        logged(),
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.selection:leave_out_shard",
        span=SPAN,
        lambdas=setting(sharding.usual_lambdas),
        dense=True,
    run:
        run_step(input, output, params, wildcards, log)


rule leave_out_fits:
    """Do the same at the configured λ, if the path lacks some of them."""
    input:
        data=ENCODED,
        spectrum=SPECTRUM,
    output:
        cached("leave_out_fits", "sums"),
    log:
        logged(),
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.selection:leave_out_shard",
        span=SPAN,
        lambdas=setting("ridge.lambdas"),
        dense=False,
    run:
        run_step(input, output, params, wildcards, log)


rule path:
    """Score a dense range of λ, and apply every criterion."""
    input:
        data=DATASET,
        solver=SOLVER,
        folds=FOLDS,
        shards=made_by(rules.leave_out, under=sharding.each),
    output:
        cached("path", "path"),
    log:
        logged(),
    priority: 1
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.selection:paths",
        grid=setting("ridge.grid"),
        noise=setting(derived.noise),
    run:
        run_step(input, output, params, wildcards, log)


rule assess_shard:
    """Predict one shard's rows out of sample, and keep some."""
    input:
        data=ENCODED,
        solver=SOLVER,
        folds=FOLDS,
        paths=made_by(rules.path).under(sharding.whole),
    output:
        cached("assess_shard", "kept"),
    log:
        logged(),
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.assessment:assess_shard",
        span=SPAN,
        criterion=setting("ridge.select"),
    run:
        run_step(input, output, params, wildcards, log)


rule assessment:
    """Solve at the chosen λ, and predict each row from a fit that has not seen it."""
    input:
        data=DATASET,
        solver=SOLVER,
        folds=FOLDS,
        paths=made_by(rules.path),
        shards=made_by(rules.assess_shard, under=sharding.each),
    output:
        cached("assessment", "fits", "assessments", "pool"),
    log:
        logged(),
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.assessment:fit_and_assess",
        criterion=setting("ridge.select"),
    run:
        run_step(input, output, params, wildcards, log)


rule pulls:
    """Sum what one shard's errors add to robust standard errors."""
    input:
        data=ENCODED,
        solver=SOLVER,
        paths=made_by(rules.path).under(sharding.whole),
    output:
        cached("pulls", "pulls"),
    log:
        logged(),
    threads: THREADS
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="ridge.standard_errors:pulls_of_shard",
        span=SPAN,
        criterion=setting("ridge.select"),
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
    run:
        run_step(input, output, params, wildcards, log)
