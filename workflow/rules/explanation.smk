rule workload_table:
    """Estimate the whole study's work, and say so at once if it is long."""
    input:
        data=DATASET,
    output:
        published(CACHE / "workload_table/{key}/workload.parquet"),
    priority: 1
    localrule: True
    params:
        call="descent.studies.budget:workload_table",
        drawing=setting(descents.drawing),
        seeds=setting("replicates.seeds"),
        runs=setting(descents.runs),
    run:
        run_step(input, output, params, wildcards, log)


rule outlook_table:
    """Forecast from the spectrum whether any run of a map could finish."""
    input:
        objective=made_by(rules.problem),
    output:
        published(CACHE / "outlook_table/{key}/outlook.parquet"),
    localrule: True
    params:
        call="descent.studies.budget:outlook_table",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms),
        work={"atlas": descents.MAP_WORK, "replicates": descents.REPLICATE_WORK},
    run:
        run_step(input, output, params, wildcards, log)


# The long kernels wait for everything else, so that figures are drawn while they run.
rule atlas:
    """Run some columns of the dense (α, β) map."""
    input:
        objective=made_by(rules.problem),
        outlook=made_by(rules.outlook_table, when=descents.may_skip("atlas")),
    output:
        CACHE / "atlas/{key}/{first}-{last}.parquet",
    priority: -1
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="descent.studies.maps:atlas_tile",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms, "atlas"),
        work=setting(descents.work, "atlas"),
        alphas=setting(descents.atlas_axis, "alpha"),
        betas=setting(descents.atlas_axis, "beta"),
        loss_points=setting("atlas.loss_points"),
        slow_points=setting("atlas.slow_points"),
    run:
        run_step(input, output, params, wildcards, log)


rule resonance:
    """Slide the steps of one β past 1/L."""
    input:
        objective=made_by(rules.problem),
        outlook=made_by(rules.outlook_table, when=descents.may_skip("atlas")),
    output:
        CACHE / "resonance/{key}/{beta}.parquet",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.studies.maps:resonance",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms, "atlas"),
        work=setting(descents.work, "atlas"),
        alphas=setting("resonance.alphas"),
        phases=setting("resonance.phases"),
    run:
        run_step(input, output, params, wildcards, log)


rule components_table:
    """Give what the report draws a cell's curves from."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
        cells=made_by(rules.fixed_tolerance, each=descents.grid),
    output:
        published(CACHE / "components_table/{key}/components.parquet"),
        published(CACHE / "components_table/{key}/cell_histories.parquet"),
    localrule: True
    params:
        call="descent.replay:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule spread_table:
    """Run the grid again on spectra that hardly differ."""
    input:
        objective=made_by(rules.problem),
        descent=tables("descent"),
    output:
        published(CACHE / "spread_table/{key}/spread.parquet"),
    localrule: True
    params:
        call="descent.studies.maps:spread_table",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.terms),
    run:
        run_step(input, output, params, wildcards, log)


rule objective_table:
    """Give the objective's constants."""
    input:
        objective=made_by(rules.problem),
    output:
        published(CACHE / "objective_table/{key}/objective.parquet"),
    localrule: True
    params:
        call="descent.studies.dynamics:constants",
        settings=setting(descents.terms),
    run:
        run_step(input, output, params, wildcards, log)


rule dynamics_table:
    """Measure why each cell takes the epochs that it does."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
        cells=made_by(rules.fixed_tolerance, each=descents.grid),
    output:
        published(CACHE / "dynamics_table/{key}/dynamics.parquet"),
    localrule: True
    params:
        call="descent.studies.dynamics:table",
    run:
        run_step(input, output, params, wildcards, log)


rule early_stopping_table:
    """Descend with no penalty, and measure the distance to the true solution on the way."""
    input:
        data=DATASET,
        spectrum=made_by(rules.decomposition, "spectrum"),
    output:
        published(
            CACHE / "early_stopping_table/{key}/early_stopping.parquet",
            when=derived.is_inverse_problem,
        ),
    localrule: True
    params:
        call="descent.studies.dynamics:early_stopping_table",
        method=setting(methods.method),
        worker=setting(methods.workers),
        settings=setting(descents.early_stopping_terms),
        noise=setting("ridge.noise"),
    run:
        run_step(input, output, params, wildcards, log)


rule atlas_table:
    """Gather the atlas."""
    input:
        batches=made_by(rules.atlas, each=descents.atlas_tiles),
    output:
        published(CACHE / "atlas_table/{key}/atlas.parquet"),
    localrule: True
    params:
        call="descent.studies.maps:table",
        by=["alpha", "beta"],
        name=setting("descent.search"),
        direction=setting("descent.direction"),
    run:
        run_step(input, output, params, wildcards, log)


rule resonance_table:
    """Gather the test of resonance."""
    input:
        batches=made_by(rules.resonance, each=descents.slid_betas),
    output:
        published(CACHE / "resonance_table/{key}/resonance.parquet"),
    localrule: True
    params:
        call="descent.studies.maps:table",
        by=["alpha", "beta", "detuning", "initial_step"],
    run:
        run_step(input, output, params, wildcards, log)
