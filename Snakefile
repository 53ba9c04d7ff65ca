earlier_names = dict(globals())

import sys
from copy import deepcopy
from pathlib import Path

from snakemake.utils import update_config

sys.path.insert(0, str(Path(str(workflow.current_basedir), "workflow")))

# Keys that were set before, by a Snakefile that includes this one, win over both files.
earlier_config = deepcopy(config)


configfile: Path(str(workflow.current_basedir), "config.yaml")


if Path("config.yaml").exists():

    configfile: "config.yaml"


update_config(config, earlier_config)


include: "workflow/rules/common.smk"


if study.is_module or not workflow.is_rule("all"):

    rule all:
        """The whole study: every table, figure and page."""
        input:
            study.outputs("ridge", "model", "descent", "tables", "sweep", "all"),


rule article:
    """The published article alone: its tables, its 15 figures, and its values beside ours."""
    input:
        study.outputs(
            "article.html",
            *(f"figures/{name}.*" for name in catalogue.ARTICLE_FIGURES),
            *(f"tables/{name}.parquet" for name in catalogue.ARTICLE_TABLES),
        ),


rule tables:
    """Every table, without the figures and the report."""
    input:
        study.outputs("ridge", "descent", "tables"),


rule ridge:
    """The diagnosis, the λ tables and the model."""
    input:
        study.outputs("ridge"),


rule model:
    """The tables of `ridge`, and the model's page."""
    input:
        study.outputs("ridge", "model"),


rule design_matrix:
    """The rows as they were fitted, for other tools."""
    input:
        study.outputs("design_matrix"),


rule descent:
    """The table of descent cells."""
    input:
        study.outputs("descent"),


rule sweep:
    """The tables and figures of every combination under `sweep`."""
    input:
        study.outputs("sweep"),


rule suite:
    """Many methods on many problems, ranked with intervals, and what a paper needs of that."""
    input:
        study.outputs("suite"),


include: "workflow/rules/data.smk"
include: "workflow/rules/ridge.smk"
include: "workflow/rules/model.smk"
include: "workflow/rules/descent.smk"
include: "workflow/rules/explanation.smk"
include: "workflow/rules/replicates.smk"
include: "workflow/rules/searches.smk"
include: "workflow/rules/conclusions.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/suite.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/article.smk"
include: "workflow/rules/publishing.smk"


study.add_logs()


# A Snakefile that includes this one gets back any of its variables that ours have replaced.
globals().update({name: earlier_names[name] for name in earlier_names.keys() - {"config"}})
