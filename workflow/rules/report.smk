study.plan.outputs |= catalogue.figure_files()


rule figure:
    """Draw one of the figures that report/catalogue.py lists, from the tables that it names."""
    input:
        tables=tables(catalogue.tables_drawn),
    output:
        report(CACHE / "figure/{key}/{name}.png", category="Study"),
        CACHE / "figure/{key}/{name}.svg",
        CACHE / "figure/{key}/{name}.pdf" if study.config.figures.pdf else [],
        for_page=CACHE / "figure/{key}/{name}.npz",
    localrule: True
    resources:
        drawing=1,
    params:
        call="report.figures.charts:render",
        draw=setting(catalogue.drawing_code),
        pdf=setting("figures.pdf"),
        figure=setting("figure"),
        key_only=["figure"],
        worker="a figure or a baseline",  # Matplotlib is not thread-safe, and holds the GIL for seconds
    run:
        run_step(input, output, params, wildcards, log)


rule model_page:
    """Write the model's page."""
    input:
        tables=tables("scores", "residuals", "model_notes", "intervals", "lambda_choices")
        + tables("terms", "importance", "confusion", "thresholds")
        + made_by(rules.effects_table)
        + made_by(rules.drivers_table),
        examples=made_by(rules.examples),
        final=tables(*catalogue.MODEL_READS).under(derived.final),
    output:
        report(
            published(CACHE / "model_page/{key}/model.html", to=".", target="model"),
            category="Model",
        ),
    localrule: True
    params:
        call="report.model_page:render",
        about=setting(origin),
        command=setting(command),
        has_rows=setting("ridge.page_rows"),
        source=setting(derived.subject),
        library=setting(lambda _: version("plotly")),
        key_only=["library"],
    run:
        run_step(input, output, params, wildcards, log)


rule report:
    """Write the report."""
    input:
        tables=tables(*catalogue.REPORT_READS)
        + made_by(rules.reproduction_table, when=derived.is_synthetic)
        + made_by(rules.sweep_descent_table, when=derived.points)
        + made_by(rules.suite_table, "suite_ranking", when=derived.lists_a_suite),
        figures=made_by(rules.figure, "for_page", each=catalogue.named, under=catalogue.in_report)
        + made_by(
            rules.suite_figure, "for_page", each=catalogue.named, under=catalogue.from_the_suite
        ),
    output:
        report(
            published(CACHE / "report/{key}/report.html", to=".", target="all"), category="Study"
        ),
    localrule: True
    params:
        call="report.page:render",
        about=setting(described, False),
        changes=setting(changes),
        source=setting(derived.subject),
        library=setting(lambda _: version("plotly")),
        key_only=["library"],
    run:
        run_step(input, output, params, wildcards, log)
