# The words that rules are written in. ridgelab/engine/plan.py explains each.
from ridgelab.planning import derived
from ridgelab.planning import sharding
from ridgelab.engine.fingerprint import Code, version
from ridgelab.planning.study import Study, cell_code, described, origin

study = ridgelab_study = Study.of(workflow, config)
cached, published, tables = study.plan.cached, study.plan.published, study.plan.tables
made_by, table, setting = study.plan.made_by, study.plan.table, study.plan.setting
logged, run_step = study.plan.logged, study.run
MEMORY, THREADS = setting(sharding.memory), setting(sharding.threads)
WORKERS = "a figure or a baseline"
