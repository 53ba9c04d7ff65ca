rule problem:
    """Pose the objective that descent minimises, or refuse one with no minimum."""
    input:
        spectrum=made_by(rules.decomposition, "spectrum"),
        data=DATASET,
        paths=made_by(rules.path, when=derived.selects_lambda),
    output:
        cached("problem", "problem"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.problem:pose",
        lam=setting(derived.descent_lambda),
        start=setting("descent.start"),
        noise=setting("ridge.noise"),
        own=setting(methods.objective),
    run:
        run_step(input, output, params, wildcards, log)


rule matrices:
    """Lay out the training rows for descent in float64."""
    input:
        data=DATASET,
        spectrum=made_by(rules.decomposition, "spectrum"),
    output:
        cached("matrices", "matrices"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.float64:lay_out",
    run:
        run_step(input, output, params, wildcards, log)


POSED = dict(
    objective=made_by(rules.problem),
    matrices=made_by(rules.matrices, when=derived.is_textbook),
)
METHOD = dict(
    method=setting(methods.method),
    apart=setting(methods.workers),
)


rule fixed_epochs:
    """Run one (α, β) for a fixed number of epochs."""
    input:
        **POSED,
    output:
        cached("fixed_epochs", "{alpha}_{beta}"),
    log:
        logged("{alpha}_{beta}"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        **METHOD,
        call=setting(derived.cell_call),
        key_only=setting(derived.unused_by_arithmetic),
        settings=setting(derived.fixed_terms),
    run:
        run_step(input, output, params, wildcards, log)


rule fixed_tolerance:
    """Run one (α, β) to the tolerance."""
    input:
        **POSED,
    output:
        cached("fixed_tolerance", "{alpha}_{beta}"),
    log:
        logged("{alpha}_{beta}"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        **METHOD,
        call=setting(derived.cell_call),
        key_only=setting(derived.unused_by_arithmetic),
        settings=setting(derived.terms),
    run:
        run_step(input, output, params, wildcards, log)


rule roundoff_exact:
    """Run one cell of the round-off comparison in exact arithmetic."""
    input:
        objective=made_by(rules.problem),
    output:
        cached("roundoff_exact", "{alpha}_{beta}"),
    log:
        logged("{alpha}_{beta}"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.exact:cell",
        settings=setting(derived.terms, "roundoff"),
    run:
        run_step(input, output, params, wildcards, log)


rule roundoff_float64:
    """Run one cell of the round-off comparison in the textbook's arithmetic."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices),
    output:
        cached("roundoff_float64", "{alpha}_{beta}"),
    log:
        logged("{alpha}_{beta}"),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=2,
    params:
        call="descent.float64:cell",
        settings=setting(derived.terms, "roundoff"),
        work=setting(derived.work, "roundoff"),
    run:
        run_step(input, output, params, wildcards, log)


rule descent_table:
    """Gather the grid. The table notes where its inputs are, for `load_history`."""
    input:
        **POSED,
        fixed_epochs=made_by(rules.fixed_epochs, each=derived.grid),
        fixed_tolerance=made_by(rules.fixed_tolerance, each=derived.grid),
        spectrum=made_by(rules.decomposition, "spectrum"),
        rows=COPIES,
        pieces=made_by(rules.design, "pieces"),
        parts=made_by(rules.design, "parts"),
        design=DESIGN,
        reduction=made_by(rules.reduction, when=derived.is_table),
    output:
        tables("descent_table", "descent", target="descent"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.tables:grid",
        key_only=["matrices", "spectrum", "rows", "pieces", "parts", "design", "reduction"],
    run:
        run_step(input, output, params, wildcards, log)


rule roundoff_table:
    """Gather the cells that ran in both arithmetics."""
    input:
        objective=made_by(rules.problem),
        cells=made_by(rules.roundoff_exact, each=derived.roundoff_cells)
        + made_by(rules.roundoff_float64, each=derived.roundoff_cells),
    output:
        tables("roundoff_table", "roundoff"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.tables:roundoff",
    run:
        run_step(input, output, params, wildcards, log)


rule demonstration_table:
    """Replay one cell beside the closed form."""
    input:
        **POSED,
        cell=made_by(rules.fixed_tolerance, each=derived.demonstrated),
        spectrum=made_by(rules.decomposition, "spectrum"),
        data=DATASET,
    output:
        tables("demonstration_table", "demonstration", "demonstration_weights"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.histories:demonstration",
    run:
        run_step(input, output, params, wildcards, log)


rule histories_table:
    """Replay the cells that the figures show."""
    input:
        **POSED,
        cells=made_by(rules.fixed_epochs, each=derived.viewed),
    output:
        tables("histories_table", "histories"),
    log:
        logged(),
    localrule: True
    params:
        call="descent.histories:shown",
        views=setting(derived.views),
    run:
        run_step(input, output, params, wildcards, log)
