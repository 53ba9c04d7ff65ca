rule recommendation_table:
    """Find the (α, β) that hold up across replicates and neighbouring cells."""
    input:
        descent=table("descent"),
        replicates=table("replicates"),
        atlas=table("atlas"),
    output:
        tables("recommendation_table", "recommendation", "cell_summary"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.recommendation:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule findings_table:
    """Test the article's conclusions on this run."""
    input:
        tables=table(
            "diagnosis",
            "features",
            "objective",
            "lambda_choices",
            "lambda_path",
            "descent",
            "roundoff",
            "dynamics",
            "demonstration",
            "demonstration_weights",
            "histories",
            "replicates",
            "tuned",
            "atlas",
            "resonance",
        ),
    output:
        tables("findings_table", "findings"),
    log:
        logged(),
    localrule: True
    params:
        call="explanation.findings:table",
    run:
        run_step(input, output, params, wildcards, log)
