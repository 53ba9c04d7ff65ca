rule fit:
    """Fit one configured λ in closed form."""
    input:
        study.inputs(jobs.fit),
    output:
        jobs.fit.makes,
    log:
        jobs.fit.log,
    localrule: True
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    run:
        jobs.fit.run(wildcards.member)


rule path:
    """Score a dense range of λ, and apply every criterion."""
    input:
        study.inputs(jobs.path),
    output:
        jobs.path.makes,
    log:
        jobs.path.log,
    threads: 2
    resources:
        mem_mb=4000,
        runtime=60,
    run:
        jobs.path.run()
