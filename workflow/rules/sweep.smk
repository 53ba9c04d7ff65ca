# A point of a sweep is another config. The rules of data.smk, ridge.smk and descent.smk serve it too.
rule sweep_cells:
    """Run one point's whole grid to the tolerance."""
    input:
        **POSED,
    output:
        cached("sweep_cells", "cells"),
    log:
        logged(),
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        **METHOD,
        call="explanation.sweep:cells",
        cell=setting(cell_code),
        settings=setting(derived.terms),
        textbook=setting(derived.is_textbook),
        grid=setting(derived.grid),
    run:
        run_step(input, output, params, wildcards, log)


rule sweep_descent_table:
    """Gather every point's grid."""
    input:
        batches=made_by(rules.sweep_cells, under=derived.points),
    output:
        tables("sweep_descent_table", "sweep_descent", target="sweep", when=derived.points),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.sweep:descent",
        searches=setting(derived.at_points, "descent.search"),
        directions=setting(derived.at_points, "descent.direction"),
        points=setting(derived.at_points, "point"),
    run:
        run_step(input, output, params, wildcards, log)


rule sweep_lambdas_table:
    """Gather every point's λ."""
    input:
        paths=made_by(rules.path, under=derived.points),
    output:
        tables("sweep_lambdas_table", "sweep_lambdas", target="sweep", when=derived.points),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.sweep:lambdas",
        points=setting(derived.at_points, "point"),
        criteria=setting(derived.at_points, "ridge.select"),
    run:
        run_step(input, output, params, wildcards, log)
