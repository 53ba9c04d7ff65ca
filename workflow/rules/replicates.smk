rule thin:
    """Keep a few of one shard's rows, for the replicates."""
    input:
        data=ENCODED,
    output:
        cached("thin", "rows"),
    log:
        logged(),
    resources:
        mem_mb=MEMORY,
        runtime=60,
    params:
        call="data.shards.thinning:of_shard",
        span=SPAN,
        most=setting("replicates.max_rows"),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_problem:
    """Pose the objective on a batch of replicates."""
    input:
        data=DATASET,
        thinned=made_by(rules.thin, under=sharding.each),
        objective=made_by(rules.problem),
    output:
        cached("replicate_problem", "{first}-{last}"),
    log:
        logged("{first}-{last}"),
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        call="explanation.replicate_problems:pose",
        start=setting("descent.start"),
        noise=setting("ridge.noise"),
        drawing=setting(derived.drawing),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_cell:
    """Run one (α, β) to the tolerance on every replicate."""
    input:
        batches=made_by(rules.replicate_problem, each=derived.descent_batches),
        outlook=made_by(rules.outlook_table, when=derived.may_skip("replicates")),
    output:
        cached("replicate_cell", "{alpha}_{beta}"),
    log:
        logged("{alpha}_{beta}"),
    priority: -1
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        **METHOD,
        call="explanation.replicate_cells:cell",
        settings=setting(derived.terms, "replicates"),
        work=setting(derived.work, "replicates"),
        slow_seeds=setting("replicates.slow_seeds"),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_fit:
    """Choose λ and fit a batch of replicates."""
    input:
        data=DATASET,
        thinned=made_by(rules.thin, under=sharding.each),
    output:
        cached("replicate_fit", "{first}-{last}"),
    log:
        logged("{first}-{last}"),
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        call="explanation.replicate_fits:fit",
        drawing=setting(derived.drawing),
        criterion=setting("ridge.select"),
        noise=setting(derived.noise),
    run:
        run_step(input, output, params, wildcards, log)


rule replicates_table:
    """Gather the grid on every replicate."""
    input:
        batches=made_by(rules.replicate_cell, each=derived.replicate_cells),
    output:
        tables("replicates_table", "replicates"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.counts:table",
        by=["seed", "alpha", "beta"],
        name=setting("descent.search"),
        direction=setting("descent.direction"),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_lambdas_table:
    """Gather the replicates' λ and coefficients."""
    input:
        batches=made_by(rules.replicate_fit, each=derived.seed_batches),
        data=DATASET,
    output:
        tables("replicate_lambdas_table", "replicate_lambdas", "replicate_coefficients"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.replicate_fits:tables",
    run:
        run_step(input, output, params, wildcards, log)
