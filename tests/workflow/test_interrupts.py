"""Ctrl-C under profiles/cluster-generic, at chosen moments. SLURM's commands are stood in for."""

import os
import signal

import pytest

from helpers import ROOT, Workflow

PROFILE = ["--profile", str(ROOT / "profiles" / "cluster-generic")]

# The first job stays in the queue until it is cancelled, and later ones run at once. The command
# that $PRESS_DURING names presses Ctrl-C, which a terminal sends to the whole process group.
PRESS = 'if [ "$PRESS_DURING" = "${0##*/}" ]; then kill -INT 0; sleep 0.5; fi'
COMMANDS = {
    "sbatch": f"""
        for script; do :; done
        echo job >> submitted
        id=$(wc -l < submitted)
        if [ "$id" -gt 1 ]; then sh "$script" >> node.log 2>&1; fi
        {PRESS}
        echo "$id"
    """,
    "squeue": f"""
        {PRESS}
        if [ "$4" != --jobs=1 ]; then echo COMPLETED
        elif [ -e cancelled ]; then echo CANCELLED
        else echo PENDING; fi
    """,
    "scancel": 'echo "$@" >> cancelled',
}


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["sbatch", "squeue"])
def test_the_job_is_cancelled_and_the_next_run_submits_it_again(tmp_path, moment):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    workflow = Workflow(tmp_path)
    (tmp_path / "bin").mkdir()
    for name, script in COMMANDS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}

    output = workflow.call(
        "data",
        *PROFILE,
        cores=None,
        ok=False,
        env=environment | {"PRESS_DURING": moment},
        start_new_session=True,
        preexec_fn=as_in_a_terminal,
    )
    assert (tmp_path / "cancelled").read_text().split() == ["1"], output
    assert "Traceback" not in output

    assert workflow.run("data", *PROFILE, cores=None, env=environment) == {"data": 1}
    assert len((tmp_path / "submitted").read_text().split()) == 2
