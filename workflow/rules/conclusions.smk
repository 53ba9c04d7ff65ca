rule recommendation_table:
    """Find the (α, β) that hold up across replicates and neighbouring cells."""
    input:
        descent=tables("descent"),
        replicates=tables("replicates"),
        atlas=tables("atlas"),
    output:
        published(CACHE / "recommendation_table/{key}/recommendation.parquet"),
        published(CACHE / "recommendation_table/{key}/cell_summary.parquet"),
    localrule: True
    params:
        call="descent.studies.replicates:tables",
    run:
        run_step(input, output, params, wildcards, log)


rule findings_table:
    """Test the article's conclusions on this run."""
    input:
        tables=tables(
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
        published(CACHE / "findings_table/{key}/findings.parquet"),
    localrule: True
    params:
        call="descent.studies.findings:table",
    run:
        run_step(input, output, params, wildcards, log)


rule reproduction_table:
    """Set each value that the article publishes beside ours."""
    input:
        tables=tables("diagnosis", "lambda_choices", "descent", "roundoff"),
    output:
        published(CACHE / "reproduction_table/{key}/reproduction.parquet", target="reproduction"),
    localrule: True
    params:
        call="descent.studies.reproduction:table",
        changed=setting(departures),
    run:
        run_step(input, output, params, wildcards, log)
