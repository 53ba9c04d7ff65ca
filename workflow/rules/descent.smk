rule problem:
    """Pose the objective that descent minimises, or refuse one with no minimum."""
    input:
        study.inputs(jobs.problem),
    output:
        jobs.problem.makes,
    log:
        jobs.problem.log,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    run:
        jobs.problem.run()


rule fixed_epochs:
    """Run one (α, β) for a fixed number of epochs."""
    input:
        study.inputs(jobs.fixed_epochs),
    output:
        jobs.fixed_epochs.makes,
    log:
        jobs.fixed_epochs.log,
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.fixed_epochs.run(wildcards.member)


rule fixed_tolerance:
    """Run one (α, β) to the tolerance."""
    input:
        study.inputs(jobs.fixed_tolerance),
    output:
        jobs.fixed_tolerance.makes,
    log:
        jobs.fixed_tolerance.log,
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.fixed_tolerance.run(wildcards.member)


rule roundoff_exact:
    """Run one cell of the round-off comparison in exact arithmetic."""
    input:
        study.inputs(jobs.roundoff_exact),
    output:
        jobs.roundoff_exact.makes,
    log:
        jobs.roundoff_exact.log,
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.roundoff_exact.run(wildcards.member)


rule roundoff_float64:
    """Run one cell of the round-off comparison in the textbook's arithmetic."""
    input:
        study.inputs(jobs.roundoff_float64),
    output:
        jobs.roundoff_float64.makes,
    log:
        jobs.roundoff_float64.log,
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.roundoff_float64.run(wildcards.member)
