# The long kernels wait for everything else, so that figures are drawn while they run.
rule atlas:
    """Run one tile of the dense (α, β) map."""
    input:
        study.inputs(jobs.atlas),
    output:
        jobs.atlas.makes,
    log:
        jobs.atlas.log,
    priority: -1
    threads: 1
    resources:
        mem_mb=1000,
        runtime=15,
    run:
        jobs.atlas.run(wildcards.member)


rule resonance:
    """Slide the steps of one β past 1/L."""
    input:
        study.inputs(jobs.resonance),
    output:
        jobs.resonance.makes,
    log:
        jobs.resonance.log,
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.resonance.run(wildcards.member)


rule replicate_problem:
    """Pose the objective on a batch of replicates."""
    input:
        study.inputs(jobs.replicate_problem),
    output:
        jobs.replicate_problem.makes,
    log:
        jobs.replicate_problem.log,
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    run:
        jobs.replicate_problem.run(wildcards.member)


rule replicate_cell:
    """Run one (α, β) to the tolerance on every replicate."""
    input:
        study.inputs(jobs.replicate_cell),
    output:
        jobs.replicate_cell.makes,
    log:
        jobs.replicate_cell.log,
    priority: -1
    group:
        "cells"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=2,
    run:
        jobs.replicate_cell.run(wildcards.member)


rule replicate_fit:
    """Choose λ and fit a batch of replicates."""
    input:
        study.inputs(jobs.replicate_fit),
    output:
        jobs.replicate_fit.makes,
    log:
        jobs.replicate_fit.log,
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    run:
        jobs.replicate_fit.run(wildcards.member)


rule solvers:
    """Run the baseline methods."""
    input:
        study.inputs(jobs.solvers),
    output:
        jobs.solvers.makes,
    log:
        jobs.solvers.log,
    threads: 1
    resources:
        mem_mb=1000,
        runtime=15,
    run:
        jobs.solvers.run()
