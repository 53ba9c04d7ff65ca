rule suite_method:
    """Tune one method on half of the suite's problems, and run it on them all."""
    input:
        posed=made_by(rules.problem, under=methods.suite_problems),
    output:
        cached("suite_method", "runs"),
    log:
        logged(),
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        call="suite.runs:of_method",
        names=setting(methods.suite_names),
        name=setting(methods.entry_name),
        method=setting(methods.entry_method),
        rules=setting(methods.suite_rules),
        apart=setting(methods.entry_workers),
    run:
        run_step(input, output, params, wildcards, log)


rule suite_table:
    """Gather the suite, with its performance profiles and its ranking."""
    input:
        outcomes=made_by(rules.suite_method, under=methods.suite_entries),
    output:
        tables("suite_table", "suite", "profiles", "suite_ranking", target="suite"),
    log:
        logged(),
    localrule: True
    params:
        call="suite.tables:tables",
        max_calls=setting("suite.max_calls"),
    run:
        run_step(input, output, params, wildcards, log)
