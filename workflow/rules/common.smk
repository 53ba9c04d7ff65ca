# The words that rules are written in. ridgelab/engine/plan.py explains each.
from ridgelab.planning import command
from ridgelab.planning import derived
from ridgelab.planning import methods
from ridgelab.planning import sharding
from ridgelab.engine.fingerprint import Code, version
from ridgelab.planning.study import Study, cell_code, described, origin

study = ridgelab_study = Study.of(workflow, config)
cached = study.plan.cached
published = study.plan.published
tables = study.plan.tables
made_by = study.plan.made_by
table = study.plan.table
setting = study.plan.setting
logged = study.plan.logged
run_step = study.run

MEMORY = setting(sharding.memory)
THREADS = setting(sharding.threads)
WORKERS = "a figure or a baseline"
