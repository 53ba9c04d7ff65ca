# Each loop makes one rule for each entry of `planning/products.py`.
for table in (*products.tables, products.record):

    rule:
        name:
            table.name
        input:
            study.inputs(table),
        output:
            table.makes,
        log:
            table.log,
        priority: 2
        localrule: True
        threads: 1
        resources:
            mem_mb=2000,
            runtime=15,
        run:
            study.publish(rule)


for page in (*products.figures, products.report):

    rule:
        name:
            page.name
        input:
            study.inputs(page),
        output:
            report(page.makes[0], category="Study"),
            page.makes[1:],
        log:
            page.log,
        priority: 2
        localrule: True
        threads: 1
        resources:
            mem_mb=1000,
            runtime=5,
            drawing=1,
        run:
            study.publish(rule)


rule prune:
    """Delete the cache entries that the current config does not use."""
    log:
        products.results / "cache" / "logs" / "prune.log",
    localrule: True
    run:
        study.prune()
