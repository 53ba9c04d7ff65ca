FACTORS = made_by(rules.merge, under=sharding.groups)


rule newton_round:
    """Join the shards' sums for a streamed fit, and find the pass that it needs next."""
    input:
        data=DATASET.under(sharding.whole),
        shards=FACTORS.under(sharding.whole),
        before=made_by("newton_round", under=sharding.round_before),
        made=made_by("newton_pass", under=sharding.shards_before),
    output:
        CACHE / "newton_round/{key}/ahead.npz",
    localrule: True
    params:
        call="regression.rounds:next_round",
        intercept=setting("data.intercept"),
        standardize=setting("data.standardize"),
        criterion=setting("ridge.select"),
    run:
        run_step(input, output, params, wildcards, log)


rule newton_pass:
    """Make one shard's part of that pass."""
    input:
        data=ENCODED,
        ahead=made_by(rules.newton_round, under=sharding.this_round),
    output:
        CACHE / "newton_pass/{key}/sums.npz",
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.rounds:of_shard",
        span=setting("span"),
    run:
        run_step(input, output, params, wildcards, log)


rule decomposition:
    """Reduce the rows to small factors with a running QR, and take their SVD."""
    input:
        data=DATASET,
        shards=FACTORS,
        ahead=made_by(rules.newton_round, under=sharding.last_round),
    output:
        CACHE / "decomposition/{key}/spectrum.npz",
        CACHE / "decomposition/{key}/folds.npz",
        CACHE / "decomposition/{key}/solver.npz",
    priority: 1
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.decomposition:decomposition",
        intercept=setting("data.intercept"),
        standardize=setting("data.standardize"),
    run:
        run_step(input, output, params, wildcards, log)


SPECTRUM = made_by(rules.decomposition, "spectrum").under(sharding.whole)
FOLDS = made_by(rules.decomposition, "folds").under(sharding.whole)
SOLVER = made_by(rules.decomposition, "solver").under(sharding.whole)


rule fit:
    """Fit one λ. Asking for results/fits/2.5.parquet runs it for any other."""
    input:
        data=DATASET,
        solver=SOLVER,
        truth=made_by(rules.design, "truth"),
    output:
        published(CACHE / "fit/{key}/{lam}.parquet", to="fits"),
    localrule: True
    params:
        call="regression.tables.fits:fit",
    run:
        run_step(input, output, params, wildcards, log)


rule leave_out:
    """Score one shard's rows by leave-one-out, along the path."""
    input:
        data=ENCODED,
        spectrum=SPECTRUM,
    output:
        CACHE / "leave_out/{key}/sums.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.fit:leave_out_shard",
        span=setting("span"),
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
        CACHE / "leave_out_fits/{key}/sums.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.fit:leave_out_shard",
        span=setting("span"),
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
        CACHE / "path/{key}/path.npz",
    priority: 1
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.fit:paths",
        grid=setting("ridge.grid"),
        noise=setting(derived.noise),
    run:
        run_step(input, output, params, wildcards, log)


rule cross_validation:
    """Make the whole fit again without each of some folds, and predict those folds."""
    input:
        data=STORED + LINE,
        chosen=DESIGN,
    output:
        CACHE / "cross_validation/{key}/{job}.npz",
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        call="regression.validation:validate",
        recipe=setting(derived.recipe_of_fit),
        is_refitted=setting(derived.refits),
        jobs=derived.VALIDATION_JOBS,
    run:
        run_step(input, output, params, wildcards, log)


HELD_OUT = made_by(rules.cross_validation, each=derived.validation_jobs).under(sharding.whole)


rule assess_shard:
    """Predict one shard's rows out of sample, and keep some."""
    input:
        data=ENCODED,
        solver=SOLVER,
        folds=FOLDS,
        paths=made_by(rules.path).under(sharding.whole),
        held_out=HELD_OUT,
    output:
        CACHE / "assess_shard/{key}/kept.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.assessment:assess_shard",
        span=setting("span"),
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
        held_out=HELD_OUT,
    output:
        CACHE / "assessment/{key}/fits.npz",
        CACHE / "assessment/{key}/assessments.npz",
        CACHE / "assessment/{key}/pool.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.assessment:fit_and_assess",
        is_refitted=setting(derived.refits),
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
        CACHE / "pulls/{key}/gradients.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="regression.standard_errors:gradients_of_shard",
        span=setting("span"),
        criterion=setting("ridge.select"),
        errors=setting("ridge.errors"),
        weighting=setting("data.weighting"),
    run:
        run_step(input, output, params, wildcards, log)
