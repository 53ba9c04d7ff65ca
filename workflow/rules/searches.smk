rule solvers:
    """Run the baseline methods."""
    input:
        objective=made_by(rules.problem),
    output:
        cached("solvers", "solvers"),
    log:
        logged(),
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="explanation.solvers:run",
        apart=WORKERS,
        settings=setting(derived.terms, "solvers"),
        alpha=setting("solvers.alpha"),
        beta=setting("solvers.beta"),
        memory=setting("descent.memory"),
    run:
        run_step(input, output, params, wildcards, log)


rule tune:
    """Find the best α, β and initial step of one search."""
    input:
        objective=made_by(rules.problem),
        batches=made_by(rules.replicate_problem, each=derived.tuning_batches),
    output:
        cached("tune", "tuned"),
    log:
        logged(),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        **METHOD,
        call="explanation.tuned:tuned",
        settings=setting(derived.tuning_terms),
        work=setting(derived.work, "tuning"),
        trials=setting("tuning.trials"),
    run:
        run_step(input, output, params, wildcards, log)


rule tuned_table:
    """Gather the tuned searches."""
    input:
        outcomes=made_by(rules.tune, under=derived.searches),
    output:
        tables("tuned_table", "tuned", "tuned_map"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.tuned:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule search_grid:
    """Run the grid with one of the other searches."""
    input:
        objective=made_by(rules.problem),
    output:
        cached("search_grid", "cells"),
    log:
        logged(),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        **METHOD,
        call="explanation.maps:search_grid",
        settings=setting(derived.terms),
        work=derived.MAP_WORK,
        alphas=setting("descent.alphas"),
        betas=setting("descent.betas"),
    run:
        run_step(input, output, params, wildcards, log)


rule search_grids_table:
    """Put the searches' grids side by side."""
    input:
        batches=made_by(rules.search_grid, under=derived.other_searches),
        descent=table("descent"),
    output:
        tables("search_grids_table", "search_grids"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.maps:search_grids",
        names=setting(derived.other_names),
    run:
        run_step(input, output, params, wildcards, log)


rule solvers_table:
    """Gather the baselines."""
    input:
        outcomes=made_by(rules.solvers),
    output:
        tables("solvers_table", "solvers", "solver_histories"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.solvers:tables",
    run:
        run_step(input, output, params, wildcards, log)
