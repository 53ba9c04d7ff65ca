rule solvers:
    """Run the baseline methods."""
    input:
        objective=made_by(rules.problem),
    output:
        CACHE / "solvers/{key}/solvers.npz",
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="descent.baselines:run",
        worker="a figure or a baseline",
        settings=setting(descents.terms, "solvers"),
        alpha=setting("solvers.alpha"),
        beta=setting("solvers.beta"),
        memory=setting("descent.memory"),
    run:
        run_step(input, output, params, wildcards, log)


rule tune:
    """Find the best α, β and initial step of one search."""
    input:
        objective=made_by(rules.problem),
        batches=made_by(rules.replicate_problem, each=descents.tuning_batches),
    output:
        CACHE / "tune/{key}/tuned.npz",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="descent.studies.tuned:tuned",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.tuning_terms),
        work=setting(descents.work, "tuning"),
        trials=setting("tuning.trials"),
    run:
        run_step(input, output, params, wildcards, log)


rule tuned_table:
    """Gather the tuned searches."""
    input:
        outcomes=made_by(rules.tune, under=descents.searches),
    output:
        published(CACHE / "tuned_table/{key}/tuned.parquet"),
        published(CACHE / "tuned_table/{key}/tuned_map.parquet"),
    localrule: True
    params:
        call="descent.studies.tuned:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule search_grid:
    """Run the grid with one of the other searches."""
    input:
        objective=made_by(rules.problem),
    output:
        CACHE / "search_grid/{key}/cells.parquet",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="descent.studies.maps:search_grid",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms),
        work=descents.MAP_WORK,
        alphas=setting("descent.alphas"),
        betas=setting("descent.betas"),
    run:
        run_step(input, output, params, wildcards, log)


rule search_grids_table:
    """Put the searches' grids side by side."""
    input:
        batches=made_by(rules.search_grid, under=descents.other_searches),
        descent=tables("descent"),
    output:
        published(CACHE / "search_grids_table/{key}/search_grids.parquet"),
    localrule: True
    params:
        call="descent.studies.maps:search_grids",
        names=setting(descents.other_names),
    run:
        run_step(input, output, params, wildcards, log)


rule solvers_table:
    """Gather the baselines."""
    input:
        outcomes=made_by(rules.solvers),
    output:
        published(CACHE / "solvers_table/{key}/solvers.parquet"),
        published(CACHE / "solvers_table/{key}/solver_histories.parquet"),
    localrule: True
    params:
        call="descent.baselines:tables",
    run:
        run_step(input, output, params, wildcards, log)
