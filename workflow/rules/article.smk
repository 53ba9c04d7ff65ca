# The published article alone. Its figures and other tables are those of the whole study.


rule article_page:
    """Write the article's page."""
    input:
        tables=tables("reproduction", "diagnosis", "data_notes"),
        figures=made_by(rules.figure, "for_page", each=catalogue.named, under=catalogue.in_article),
    output:
        report(
            published(CACHE / "article_page/{key}/article.html", to=".", target="article"),
            category="Study",
        ),
    localrule: True
    params:
        call="report.article_page:render",
        about=setting(origin),
        source=setting(derived.subject),
    run:
        run_step(input, output, params, wildcards, log)
