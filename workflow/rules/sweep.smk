# A point of a sweep is another config. The rules of data.smk, ridge.smk and descent.smk serve it too.
rule sweep_cells:
    """Run one point's whole grid to the tolerance."""
    input:
        objective=made_by(rules.problem),
        matrices=made_by(rules.matrices, when=descents.is_textbook),
    output:
        CACHE / "sweep_cells/{key}/cells.parquet",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        call="descent.studies.maps:cells",
        method=setting(methods.method),
        worker=setting(methods.workers),
        arithmetic=setting("descent.arithmetic"),
        settings=setting(descents.terms),
        grid=setting(descents.grid),
    run:
        run_step(input, output, params, wildcards, log)


rule sweep_descent_table:
    """Gather every point's grid."""
    input:
        batches=made_by(rules.sweep_cells, under=derived.points),
    output:
        published(
            CACHE / "sweep_descent_table/{key}/sweep_descent.parquet",
            target="sweep",
            when=derived.points,
        ),
    localrule: True
    params:
        call="descent.studies.maps:descent",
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
        published(
            CACHE / "sweep_lambdas_table/{key}/sweep_lambdas.parquet",
            target="sweep",
            when=derived.points,
        ),
    localrule: True
    params:
        call="descent.studies.maps:lambdas",
        points=setting(derived.at_points, "point"),
        criteria=setting(derived.at_points, "ridge.select"),
    run:
        run_step(input, output, params, wildcards, log)
