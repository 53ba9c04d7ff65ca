import sys
from pathlib import Path

sys.path.insert(0, str(Path(workflow.basedir, "workflow")))

from ridgelab.planning.study import Study


configfile: Path(workflow.basedir, "config.yaml")


if Path("config.yaml").exists():

    configfile: "config.yaml"


study = Study(config, workflow)
jobs, products = study.jobs, study.products


rule all:
    """Every table and figure, and the report."""
    input:
        study.target(products.all),


rule tables:
    """Every table, without the figures and the report."""
    input:
        study.target(products.tables),


rule ridge:
    """The diagnosis, the λ tables and the model."""
    input:
        study.target(products.ridge),


rule descent:
    """The table of descent cells."""
    input:
        study.target(products.descent),


include: "workflow/rules/data.smk"
include: "workflow/rules/ridge.smk"
include: "workflow/rules/descent.smk"
include: "workflow/rules/explanation.smk"
include: "workflow/rules/products.smk"


onstart:
    study.start()


onsuccess:
    study.succeed()


onerror:
    study.fail()
