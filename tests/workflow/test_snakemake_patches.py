"""Each part of Snakemake that we replace or read is as it was when its patch was written.

If one of these fails after an upgrade, read that part again, and mend its patch if need be. Then
record the new digest.
"""

import ast
import hashlib
import inspect
from importlib.util import find_spec
from pathlib import Path

import pytest

from ridgelab.workflow import snakemake_patches

REMOTE = "snakemake_interface_executor_plugins.executors"

DIGESTS = {
    "snakemake.workflow:Workflow.execute": "d596e06850fd",
    "snakemake.workflow:Workflow._build_dag": "29374c5f4714",
    "snakemake.dag:DAG.incomplete_files": "f44f44952639",
    "snakemake.dag:DAG.incomplete_external_jobid": "95cf455b997f",
    "snakemake.dag:DAG.update_needrun": "2751550f590b",
    "snakemake.executors.local:Executor.run_single_job": "d8dd34632c89",
    "snakemake.jobs:Job.remove_existing_output": "a06c91cc5ef5",
    "snakemake.jobs:Job.prepare": "14ec135624ad",
    "snakemake.logging:ColorizingTextHandler.emit": "479e1ab5d3e7",
    f"{REMOTE}.remote:RemoteExecutor.__init__": "adb237c9ba27",
    f"{REMOTE}.base:AbstractExecutor.run_job": "95563cc2133f",
    f"{REMOTE}.base:AbstractExecutor.run_jobs": "9a3d3588ab28",
    f"{REMOTE}.remote:RemoteExecutor.report_job_submission": "3b8a1d5d6951",
    f"{REMOTE}.remote:RemoteExecutor.cancel_jobs": "6da1662ce1b4",
    f"{REMOTE}.remote:RemoteExecutor.cancel": "6ceb28d3644b",
    # This is not replaced. It deletes the folder that `_lock_apart` sets.
    "snakemake.persistence.file:FilePersistence._delete_locks": "0361e6302754",
    # These are not replaced. They keep the private records that `_publish_last` adds to.
    "snakemake.dag:DAG.finish": "33c86668e45f",
    "snakemake.dag:DAG.update_ready": "d7b39be97848",
    "snakemake.dag:DAG._ready": "00c2b6c1cee0",
}


def digest(address):
    """Read the source from its file, since this process may have patched the function already."""
    module, _, names = address.partition(":")
    text = Path(find_spec(module).origin).read_text()
    node = ast.parse(text)
    for name in names.split("."):
        node = next(each for each in node.body if getattr(each, "name", None) == name)
    source = ast.get_source_segment(text, node)
    code = [line.strip() for line in source.splitlines() if not line.strip().startswith("#")]
    return hashlib.sha256("".join(code).encode()).hexdigest()[:12]


@pytest.mark.parametrize("address", DIGESTS)
def test_snakemake_has_not_changed_under_a_patch(address):
    assert digest(address) == DIGESTS[address]


def test_every_patch_is_listed_here_and_gives_its_reason():
    tree = ast.parse(inspect.getsource(snakemake_patches))
    functions = {
        node.name: node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    patches = [call.args[1:] for call in calls if ast.unparse(call.func) == "wrap"]
    assert len(patches) > 10
    for name, replacement in patches:
        assert name.value in {address.rpartition(".")[2] for address in DIGESTS}
        reason = ast.get_docstring(functions[ast.unparse(replacement).removeprefix("self.")])
        assert reason, name.value
