# The suite: one job for each problem's J*, one for each method on each problem, and their tables.


rule suite_problem:
    """Find the lowest J of one problem, which every method is held to."""
    input:
        posed=made_by(rules.problem, under=suites.posing),
    output:
        CACHE / "suite_problem/{key}/levels.npz",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        call="descent.suite.reference:levels",
        name=setting(suites.built_in_name),
        library=setting(suites.library),
        key_only=["library"],
        worker="the suite",  # which spares the other jobs its loops in Python
    run:
        run_step(input, output, params, wildcards, log)


rule suite_run:
    """Run one method on one problem, at each of its settings."""
    input:
        posed=made_by(rules.problem, under=suites.posing),
        levels=made_by(rules.suite_problem),
    output:
        CACHE / "suite_run/{key}/runs.npz",
    group:
        "cells"
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        call="descent.suite.runs:of_method",
        name=setting(suites.built_in_name),
        entry=setting(suites.entry),
        rules=setting(suites.rules),
        worker="the suite",
    run:
        run_step(input, output, params, wildcards, log)


rule suite_table:
    """Choose each method's setting on one half of the problems, and rank them on the other."""
    input:
        runs=made_by(rules.suite_run, under=suites.each_run),
        levels=made_by(rules.suite_problem, under=suites.each_problem),
    output:
        published(CACHE / "suite_table/{key}/suite.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/suite_ranking.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/suite_pairs.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/suite_tuning.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/suite_traces.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/suite_profiles.parquet", target="suite"),
        published(CACHE / "suite_table/{key}/profiles.parquet", target="suite"),
    localrule: True
    params:
        call="descent.suite.ranking:tables",
        methods=setting(suites.method_names),
        problems=setting(suites.problem_names),
        rules=setting(suites.rules),
    run:
        run_step(input, output, params, wildcards, log)


rule suite_latex:
    """Set the ranking and the table by problem in LaTeX."""
    input:
        tables=tables("suite", "suite_ranking"),
    output:
        published(CACHE / "suite_latex/{key}/suite.tex", target="suite"),
        published(CACHE / "suite_latex/{key}/suite_ranking.tex", target="suite"),
    localrule: True
    params:
        call="report.latex:of_suite",
    run:
        run_step(input, output, params, wildcards, log)


rule suite_figure:
    """Draw one of the suite's figures. They are for a paper, so each has a PDF."""
    input:
        tables=tables(catalogue.tables_drawn),
    output:
        report(CACHE / "suite_figure/{key}/{name}.png", category="Suite"),
        CACHE / "suite_figure/{key}/{name}.svg",
        CACHE / "suite_figure/{key}/{name}.pdf",
        for_page=CACHE / "suite_figure/{key}/{name}.npz",
    localrule: True
    resources:
        drawing=1,
    params:
        call="report.figures.charts:render",
        draw=setting(catalogue.drawing_code),
        pdf=True,
        figure=setting("figure"),
        key_only=["figure"],
        worker="a figure or a baseline",
    run:
        run_step(input, output, params, wildcards, log)


rule suite_page:
    """Write the suite's page."""
    input:
        tables=tables("suite", "suite_ranking", "suite_pairs", "suite_tuning", "suite_traces"),
        figures=made_by(
            rules.suite_figure, "for_page", each=catalogue.named, under=catalogue.in_suite
        ),
    output:
        report(
            published(CACHE / "suite_page/{key}/suite.html", to=".", target="suite"),
            category="Suite",
        ),
    localrule: True
    params:
        call="report.suite_page:render",
        about=setting(suites.origin),
        rules=setting(suites.rules),
        library=setting(lambda _: version("plotly")),
        key_only=["library"],
    run:
        run_step(input, output, params, wildcards, log)
