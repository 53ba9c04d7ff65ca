rule thin:
    """Keep a few of one shard's rows, for the replicates."""
    input:
        data=ENCODED,
    output:
        CACHE / "thin/{key}/rows.npz",
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="design.dataset:of_shard",
        span=setting("span"),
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
        CACHE / "replicate_problem/{key}/{first}-{last}.npz",
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        call="descent.problem:pose_replicates",
        start=setting("descent.start"),
        noise=setting("ridge.noise"),
        drawing=setting(descents.drawing),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_cell:
    """Run one (α, β) to the tolerance on every replicate."""
    input:
        batches=made_by(rules.replicate_problem, each=descents.descent_batches),
        outlook=made_by(rules.outlook_table, when=descents.may_skip("replicates")),
    output:
        CACHE / "replicate_cell/{key}/{alpha}_{beta}.parquet",
    priority: -1
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.studies.replicates:cell",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms, "replicates"),
        work=setting(descents.work, "replicates"),
        slow_seeds=setting("replicates.slow_seeds"),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_fit:
    """Choose λ and fit a batch of replicates."""
    input:
        data=DATASET,
        thinned=made_by(rules.thin, under=sharding.each),
    output:
        CACHE / "replicate_fit/{key}/{first}-{last}.npz",
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        call="regression.replicates:fit",
        drawing=setting(descents.drawing),
        criterion=setting("ridge.select"),
        noise=setting(derived.noise),
    run:
        run_step(input, output, params, wildcards, log)


rule replicates_table:
    """Gather the grid on every replicate."""
    input:
        batches=made_by(rules.replicate_cell, each=descents.replicate_cells),
    output:
        published(CACHE / "replicates_table/{key}/replicates.parquet"),
    localrule: True
    params:
        call="descent.studies.maps:table",
        by=["seed", "alpha", "beta"],
        name=setting("descent.search"),
        direction=setting("descent.direction"),
    run:
        run_step(input, output, params, wildcards, log)


rule replicate_lambdas_table:
    """Gather the replicates' λ and coefficients."""
    input:
        batches=made_by(rules.replicate_fit, each=descents.seed_batches),
        data=DATASET,
    output:
        published(CACHE / "replicate_lambdas_table/{key}/replicate_lambdas.parquet"),
        published(CACHE / "replicate_lambdas_table/{key}/replicate_coefficients.parquet"),
    localrule: True
    params:
        call="regression.replicates:tables",
    run:
        run_step(input, output, params, wildcards, log)
