rule workload_table:
    """Estimate the whole study's work, and say so at once if it is long."""
    input:
        data=DATASET,
    output:
        tables("workload_table", "workload"),
    log:
        logged(),
    priority: 1
    localrule: True
    params:
        call="explanation.workload:table",
        drawing=setting(derived.drawing),
        seeds=setting("replicates.seeds"),
        runs=setting(derived.runs),
    run:
        run_step(input, output, params, wildcards, log)


rule outlook_table:
    """Forecast from the spectrum whether any run of a map could finish."""
    input:
        objective=made_by(rules.problem),
    output:
        tables("outlook_table", "outlook"),
    log:
        logged(),
    localrule: True
    params:
        **METHOD,
        call="explanation.outlook:table",
        settings=setting(derived.terms),
        work={"atlas": derived.MAP_WORK, "replicates": derived.REPLICATE_WORK},
    run:
        run_step(input, output, params, wildcards, log)


# The long kernels wait for everything else, so that figures are drawn while they run.
rule atlas:
    """Run some columns of the dense (α, β) map."""
    input:
        objective=made_by(rules.problem),
        outlook=made_by(rules.outlook_table, when=derived.may_skip("atlas")),
    output:
        cached("atlas", "{first}-{last}"),
    log:
        logged("{first}-{last}"),
    priority: -1
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        **METHOD,
        call="explanation.maps:atlas_tile",
        settings=setting(derived.terms, "atlas"),
        work=setting(derived.work, "atlas"),
        alphas=setting(derived.atlas_axis, "alpha"),
        betas=setting(derived.atlas_axis, "beta"),
        loss_points=setting("atlas.loss_points"),
        slow_points=setting("atlas.slow_points"),
    run:
        run_step(input, output, params, wildcards, log)


rule resonance:
    """Slide the steps of one β past 1/L."""
    input:
        objective=made_by(rules.problem),
        outlook=made_by(rules.outlook_table, when=derived.may_skip("atlas")),
    output:
        cached("resonance", "{beta}"),
    log:
        logged("{beta}"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        **METHOD,
        call="explanation.maps:resonance",
        settings=setting(derived.terms, "atlas"),
        work=setting(derived.work, "atlas"),
        alphas=setting("resonance.alphas"),
        phases=setting("resonance.phases"),
    run:
        run_step(input, output, params, wildcards, log)


rule components_table:
    """Give what the report draws a cell's curves from."""
    input:
        **POSED,
        cells=made_by(rules.fixed_tolerance, each=derived.grid),
    output:
        tables("components_table", "components", "cell_histories"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.exploring:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule spread_table:
    """Run the grid again on spectra that hardly differ."""
    input:
        objective=made_by(rules.problem),
        descent=table("descent"),
    output:
        tables("spread_table", "spread"),
    log:
        logged(),
    localrule: True
    params:
        **METHOD,
        call="explanation.spread:table",
        settings=setting(derived.terms),
    run:
        run_step(input, output, params, wildcards, log)


rule objective_table:
    """Give the objective's constants."""
    input:
        objective=made_by(rules.problem),
    output:
        tables("objective_table", "objective"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.dynamics:constants",
        settings=setting(derived.terms),
    run:
        run_step(input, output, params, wildcards, log)


rule dynamics_table:
    """Measure why each cell takes the epochs that it does."""
    input:
        **POSED,
        cells=made_by(rules.fixed_tolerance, each=derived.grid),
    output:
        tables("dynamics_table", "dynamics"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.dynamics:table",
    run:
        run_step(input, output, params, wildcards, log)


rule early_stopping_table:
    """Descend with no penalty, and measure the distance to the true solution on the way."""
    input:
        data=DATASET,
        spectrum=made_by(rules.decomposition, "spectrum"),
    output:
        tables("early_stopping_table", "early_stopping", when=derived.is_inverse_problem),
    log:
        logged(),
    localrule: True
    params:
        **METHOD,
        call="explanation.early_stopping:table",
        settings=setting(derived.early_stopping_terms),
        noise=setting("ridge.noise"),
    run:
        run_step(input, output, params, wildcards, log)


rule atlas_table:
    """Gather the atlas."""
    input:
        batches=made_by(rules.atlas, each=derived.atlas_tiles),
    output:
        tables("atlas_table", "atlas"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.counts:table",
        by=["alpha", "beta"],
        name=setting("descent.search"),
        direction=setting("descent.direction"),
    run:
        run_step(input, output, params, wildcards, log)


rule resonance_table:
    """Gather the test of resonance."""
    input:
        batches=made_by(rules.resonance, each=derived.slid_betas),
    output:
        tables("resonance_table", "resonance"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.counts:table",
        by=["alpha", "beta", "detuning", "initial_step"],
    run:
        run_step(input, output, params, wildcards, log)
