# The article's descent: one job for each (α, β) in each stopping mode, and the tables of those.
#
# Each job calls the function that `call` names, under workflow/ridgelab, with its inputs, params and
# wildcards as arguments. {key} is a hash of all those and of the code, so no file is ever stale.
# made_by(rule) is that rule's output under its own key, and setting(...) comes from the config.
# A published output is also copied out of the cache, to results/tables unless it says otherwise.


rule problem:
    """Pose the objective that descent minimises, or refuse one with no minimum."""
    input:
        spectrum=made_by(rules.decomposition, "spectrum"),
        data=DATASET,
        paths=made_by(rules.path, when=descents.selects_lambda),
    output:
        CACHE / "problem/{key}/problem.npz",
    localrule: True
    params:
        call="descent.problem:pose",
        lam=setting(descents.descent_lambda),
        start=setting("descent.start"),
        noise=setting("ridge.noise"),
        own=setting(methods.objective),
        has_axes=setting(methods.shows_vectors),
    run:
        run_step(input, output, params, wildcards, log)


rule matrices:
    """Lay out the training rows for descent in float64."""
    input:
        data=DATASET,
        spectrum=made_by(rules.decomposition, "spectrum"),
    output:
        CACHE / "matrices/{key}/matrices.npz",
    localrule: True
    params:
        call="descent.cell:lay_out",
    run:
        run_step(input, output, params, wildcards, log)


rule fixed_epochs:
    """Run one (α, β) for a fixed number of epochs."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
    output:
        published(CACHE / "fixed_epochs/{key}/{alpha}_{beta}.parquet", to="cells/fixed_epochs"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.cell:table",
        mode="fixed_epochs",
        settings=setting(descents.fixed_terms),
        arithmetic=setting("descent.arithmetic"),
        method=setting(methods.method),
        worker=setting(methods.workers),  # a plug-in runs in a process of its own
    run:
        run_step(input, output, params, wildcards, log)


rule fixed_tolerance:
    """Run one (α, β) to the tolerance."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
    output:
        published(
            CACHE / "fixed_tolerance/{key}/{alpha}_{beta}.parquet", to="cells/fixed_tolerance"
        ),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.cell:table",
        mode="fixed_tolerance",
        settings=setting(descents.terms),
        arithmetic=setting("descent.arithmetic"),
        method=setting(methods.method),
        worker=setting(methods.workers),
    run:
        run_step(input, output, params, wildcards, log)


rule roundoff:
    """Run one (α, β) to the tolerance, in exact arithmetic or in the textbook's float64."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices),
    output:
        CACHE / "roundoff/{key}/{arithmetic}_{alpha}_{beta}.parquet",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.cell:table",
        mode="fixed_tolerance",
        settings=setting(descents.terms, "roundoff"),
        work=setting(descents.work, "roundoff"),
    run:
        run_step(input, output, params, wildcards, log)


rule descent_table:
    """Gather the grid. The table also notes where `load_history` finds the rest of its inputs."""
    input:
        fixed_epochs=made_by(rules.fixed_epochs, each=descents.grid),
        fixed_tolerance=made_by(rules.fixed_tolerance, each=descents.grid),
        for_replays=made_by(rules.problem)
        + made_by(rules.matrices, when=descents.is_textbook)
        + made_by(rules.decomposition, "spectrum")
        + DATASET,
    output:
        published(CACHE / "descent_table/{key}/descent.parquet", target="descent"),
    localrule: True
    params:
        call="descent.tables:grid",
        key_only=["for_replays"],  # which the function is not given
    run:
        run_step(input, output, params, wildcards, log)


rule roundoff_table:
    """Gather the cells that ran in both arithmetics."""
    input:
        cells=made_by(rules.roundoff, each=descents.roundoff_cells),
    output:
        published(CACHE / "roundoff_table/{key}/roundoff.parquet"),
    localrule: True
    params:
        call="descent.tables:roundoff",
    run:
        run_step(input, output, params, wildcards, log)


rule demonstration_table:
    """Replay one cell beside the closed form."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
        cell=made_by(rules.fixed_tolerance, each=descents.demonstrated),
        spectrum=made_by(rules.decomposition, "spectrum"),
        data=DATASET,
    output:
        published(CACHE / "demonstration_table/{key}/demonstration.parquet"),
        published(CACHE / "demonstration_table/{key}/demonstration_weights.parquet"),
    localrule: True
    params:
        call="descent.replay:demonstration",
    run:
        run_step(input, output, params, wildcards, log)


rule histories_table:
    """Replay the cells that the figures show."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
        cells=made_by(rules.fixed_epochs, each=descents.viewed),
    output:
        published(CACHE / "histories_table/{key}/histories.parquet"),
    localrule: True
    params:
        call="descent.replay:shown",
        views=setting(descents.views),
    run:
        run_step(input, output, params, wildcards, log)
