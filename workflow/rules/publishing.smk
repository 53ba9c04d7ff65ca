# These come last, since `publish` must know every output.


rule provenance:
    """Say what the run was. Every target asks for this, and any edit changes it."""
    output:
        published(CACHE / "provenance/{key}/provenance.json", to=".", target="every"),
        published(CACHE / "provenance/{key}/resolved_config.yaml", to=".", target="every"),
    localrule: True
    params:
        call="report.summary:files",
        about=setting(described, True),
        step_keys=setting(study.keys),
    run:
        run_step(input, output, params, wildcards, log)


rule publish:
    """Copy outputs from the cache, once the run has made them all. A target needs one such job."""
    input:
        study.twin,
    output:
        str(study.plan.results / "{published}"),
    log:
        f"{study.plan.cache}/logs/{{published}}.log",
    wildcard_constraints:
        published=study.plan.pattern(),
    localrule: True
    run:
        ridgelab_study.publish(wildcards, log)


rule prune:
    """Delete results/earlier, and whatever the current config does not use from the cache."""
    log:
        f"{study.plan.cache}/logs/prune.log",
    localrule: True
    run:
        print(ridgelab_study.publisher.prune())
