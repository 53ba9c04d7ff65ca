"""What a job finds around it in its process. Each test needs an interpreter of its own."""

import subprocess
import sys

from helpers import ROOT


def printed(folder, script):
    (folder / "script.py").write_text(script)
    environment = {"PYTHONPATH": str(ROOT / "workflow"), "OPENBLAS_NUM_THREADS": "2"}
    return subprocess.check_output(
        [sys.executable, "script.py"], cwd=folder, env=environment, text=True
    )


def test_a_blas_that_a_later_step_loads_has_one_thread(tmp_path):
    script = """
from threadpoolctl import threadpool_info
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load
for address in ("numerics.rows:stack", "numerics.factor:merge"):
    load(Code(address))
    print(*{library["num_threads"] for library in threadpool_info()})
"""
    assert printed(tmp_path, script).split() == ["1", "1"]


def test_a_worker_does_not_run_the_main_script_again(tmp_path):
    (tmp_path / "step.py").write_text("import os\ndef pid(): return str(os.getpid())")
    script = """
import os
from ridgelab.workflow.jobs import run_job
print(os.getpid(), flush=True)
run_job({}, ["pid"], {"call": "step.py:pid", "worker": "a test"}, {})
"""
    (main,) = printed(tmp_path, script).split()
    assert int((tmp_path / "pid").read_text()) != int(main)
