# What the rules are written with. The head of descent.smk says how to read one.
from ridgelab.report import catalogue
from ridgelab.workflow.fingerprint import Code, version
from ridgelab.workflow.planning import derived, descents, methods, sharding, suites
from ridgelab.workflow.planning.study import Study, changes, command, departures, described, origin

study = ridgelab_study = Study.of(workflow, config)
CACHE = study.plan.cache
made_by = study.plan.made_by
tables = study.plan.tables
setting = study.plan.setting
published = study.plan.published
run_step = study.run
