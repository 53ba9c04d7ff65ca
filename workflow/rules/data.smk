rule data:
    """Generate the synthetic data, or read the user's table, and split it."""
    output:
        jobs.data.makes,
    log:
        jobs.data.log,
    threads: 2
    resources:
        mem_mb=4000,
        runtime=60,
    run:
        jobs.data.run()


rule decomposition:
    """Reduce the rows to small factors with a running QR, and take their SVD."""
    input:
        study.inputs(jobs.decomposition),
    output:
        jobs.decomposition.makes,
    log:
        jobs.decomposition.log,
    threads: 2
    resources:
        mem_mb=4000,
        runtime=60,
    run:
        jobs.decomposition.run()
