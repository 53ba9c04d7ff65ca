from ridgelab.report.catalogue import FIGURES, MODEL_READS, REPORT_READS

PAGE_FIGURES = table()

for figure_name, figure in FIGURES.items():
    png, svg = published(
        f"figure_{figure_name}",
        f"figures/{figure_name}.png",
        f"figures/{figure_name}.svg",
        target=figure.target,
        when=figure.when,
    )
    pdf = published(  # named even if no rule makes it, so that an earlier run's is withdrawn
        f"figure_{figure_name}" if study.config.figures.pdf else "",
        f"figures/{figure_name}.pdf",
        target=figure.target,
        when=figure.when,
    )

    rule:
        name:
            f"figure_{figure_name}"
        input:
            tables=table(*figure.tables.split()),
        output:
            report(png, category="Study"),
            svg,
            pdf if study.config.figures.pdf else [],
            cached(f"figure_{figure_name}", "for_page"),
        log:
            logged(),
        localrule: True
        resources:
            drawing=1,
        params:
            call="report.drawing:render",
            draw=figure.code,
            name=figure_name,
            pdf=study.config.figures.pdf,
            apart=WORKERS,  # Matplotlib is not thread-safe, and holds the GIL for seconds
        run:
            run_step(input, output, params, wildcards, log)

    shown = methods.has_suite if figure.target == "suite" else figure.when
    PAGE_FIGURES += made_by(getattr(rules, f"figure_{figure_name}"), "for_page", when=shown)


rule model_page:
    """Write the model's page."""
    input:
        tables=table("scores", "residuals", "model_notes", "intervals", "lambda_choices")
        + table("terms", "importance", "confusion")
        + made_by(rules.effects_table),
        examples=made_by(rules.examples),
        final=table(*MODEL_READS).under(derived.final),
    output:
        report(published("model_page", "model.html", target="model")[0], category="Model"),
    log:
        logged(),
    localrule: True
    params:
        call="report.model_page:render",
        about=setting(origin),
        command=setting(command.command),
        source=setting(derived.subject),
        library=setting(lambda _: version("plotly")),
        key_only=["library"],
    run:
        run_step(input, output, params, wildcards, log)


rule report:
    """Write the report."""
    input:
        tables=table(*REPORT_READS)
        + made_by(rules.sweep_descent_table, when=derived.points)
        + made_by(rules.suite_table, "suite_ranking", when=methods.has_suite),
        figures=PAGE_FIGURES,
    output:
        report(published("report", "report.html")[0], category="Study"),
    log:
        logged(),
    localrule: True
    params:
        call="report.page:render",
        about=setting(described, False),
        changes=setting(command.changes),
        source=setting(derived.subject),
        library=setting(lambda _: version("plotly")),
        key_only=["library"],
    run:
        run_step(input, output, params, wildcards, log)


rule provenance:
    """Say what the run was. Every target asks for this, and any edit changes it."""
    output:
        published("provenance", "provenance.json", "resolved_config.yaml", target="every"),
    log:
        logged(),
    localrule: True
    params:
        call="report.provenance:files",
        about=setting(described, True),
        step_keys=setting(study.keys),
    run:
        run_step(input, output, params, wildcards, log)


rule publish:
    """Copy a table, a figure or a page out of the cache, once the run has made them all."""
    input:
        study.twin,
    output:
        str(study.plan.results / "{published}"),
    log:
        f"{study.plan.cache}/logs/{{published}}.log",
    wildcard_constraints:
        published=study.pattern(),
    localrule: True
    run:
        ridgelab_study.publish(input, output, log)


rule prune:
    """Delete the cache entries that the current config does not use."""
    log:
        f"{study.plan.cache}/logs/prune.log",
    localrule: True
    run:
        print(ridgelab_study.publisher.prune())
