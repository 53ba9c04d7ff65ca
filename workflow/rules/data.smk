rule data:
    """Generate the synthetic rows, or read the user's table or one shard of it."""
    input:
        table=local(study.source),  # which a module's prefix leaves alone
    output:
        CACHE / "data/{key}/rows.parquet",
        CACHE / "data/{key}/survey.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call=setting(derived.data_call, "read"),
        recipe=setting(derived.recipe),
        source=setting(sharding.source),
        dialect=setting(derived.dialect),
        roles=setting(derived.roles),
        key_only=setting(derived.unused_by_source, "data"),
    run:
        run_step(input, output, params, wildcards, log)


COPIES = made_by(rules.data, "rows", under=sharding.readers)
SURVEYS = made_by(rules.data, "survey", under=sharding.readers)
SELECTION = dict(
    partition=setting(derived.partition),
    preparation=setting(derived.preparation),
    missing=setting("data.missing"),
)


rule split:
    """Deal the rows of all the shards together, where no shard can do so alone."""
    input:
        surveys=SURVEYS,
    output:
        CACHE / "split/{key}/dealt.npz",
    localrule: True
    params:
        **SELECTION,
        call="design.selection:split",
        labels=setting(sharding.labels),
    run:
        run_step(input, output, params, wildcards, log)


rule sketch:
    """Reduce one shard to small factors, which hold whatever the other shards turn out to be."""
    input:
        rows=made_by(rules.data, "rows"),
        survey=made_by(rules.data, "survey"),
        dealt=made_by(rules.split, when=sharding.deals_together).under(sharding.whole),
    output:
        CACHE / "sketch/{key}/view.npz",
        CACHE / "sketch/{key}/sketch.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        **SELECTION,
        call="design.sketch:sketch",
        place=setting(sharding.place),
        seed=setting(sharding.seed),
    run:
        run_step(input, output, params, wildcards, log)


rule design:
    """Deal the rows into test rows and folds, and settle each column's features."""
    input:
        rows=COPIES,
        surveys=SURVEYS,
        views=made_by(rules.sketch, "view", under=sharding.each),
    output:
        CACHE / "design/{key}/parts.npz",
        CACHE / "design/{key}/design.npz",
        CACHE / "design/{key}/units.npz",
        CACHE / "design/{key}/pieces.npz",
        CACHE / "design/{key}/truth.npz",
        CACHE / "design/{key}/accounts.npz",
    localrule: True
    params:
        **SELECTION,
        call=setting(derived.data_call, "prepare"),
        unpenalized=setting("ridge.unpenalized"),
        operator=setting("ridge.operator"),
        every_level=setting(derived.chooses_effects),
        copies=setting(sharding.copies),
        skipped=setting(sharding.skipped),
        key_only=setting(derived.unused_by_source, "design"),
        labels=setting(sharding.labels),
    run:
        run_step(input, output, params, wildcards, log)


# Under the config of some shards, this has the copies of those alone.
STORED = COPIES + made_by(rules.design, "parts", "units", "pieces").under(sharding.whole)
LINE = made_by(rules.design, "design")


rule effects:
    """Choose the terms and their penalties: the line, curves, or curves and pairs."""
    input:
        data=STORED + LINE,
    output:
        CACHE / "effects/{key}/design.npz",
    priority: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        call="regression.fit:chosen_design",
        recipe=setting(derived.recipe_of_design),
    run:
        run_step(input, output, params, wildcards, log)


DESIGN = made_by(rules.design, "design", when=derived.keeps_design)
DESIGN += made_by(rules.effects, when=derived.chooses_design)
ENCODED = STORED + DESIGN.under(sharding.whole)


rule merge:
    """Turn some shards' factors into those of the table's features, and merge them."""
    input:
        data=ENCODED,
        views=made_by(rules.sketch, "view", under=sharding.each),
        sketches=made_by(rules.sketch, "sketch", under=sharding.each),
    output:
        CACHE / "merge/{key}/factors.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="design.merge:merged",
        span=setting("span"),
        intercept=setting("data.intercept"),
    run:
        run_step(input, output, params, wildcards, log)


rule reduction:
    """Rewrite a table of over 5,000 features in as many columns as it has rows."""
    input:
        data=ENCODED,
    output:
        CACHE / "reduction/{key}/reduction.npz",
    threads: setting(sharding.threads)
    resources:
        mem_mb=setting(sharding.memory),
        runtime=60,
    params:
        call="design.dataset:reduction",
        intercept=setting("data.intercept"),
        standardize=setting("data.standardize"),
    run:
        run_step(input, output, params, wildcards, log)


rule columns_table:
    """Say what happened to each column of the input, and why."""
    input:
        accounts=made_by(rules.design, "accounts"),
    output:
        published(CACHE / "columns_table/{key}/columns.parquet", target="ridge"),
    localrule: True
    params:
        call="design.design:columns_table",
        word=Code("report.notes.sentences:table"),
    run:
        run_step(input, output, params, wildcards, log)


DATASET = ENCODED + made_by(rules.reduction, when=derived.is_table)
