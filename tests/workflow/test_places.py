"""Where the table and the results may be: odd names work, and remote storage is refused."""

import os

import pytest

from helpers import Workflow

STORAGE_PLUGIN = '''
"""As much of a storage plug-in as Snakemake needs to read a Snakefile."""
from snakemake_interface_storage_plugins.storage_object import StorageObjectRead, StorageObjectWrite
from snakemake_interface_storage_plugins.storage_provider import (
    StorageProviderBase,
    StorageQueryValidationResult,
)

class StorageProvider(StorageProviderBase):
    @classmethod
    def is_valid_query(cls, query):
        return StorageQueryValidationResult(query=query, valid=True)

    @classmethod
    def example_queries(cls):
        return []

class StorageObject(StorageObjectRead, StorageObjectWrite):
    pass

StorageProvider.__abstractmethods__ = frozenset()
'''


@pytest.mark.slow
def test_a_storage_provider_is_refused_before_anything_runs(tmp_path):
    workflow = Workflow(tmp_path)
    plugin = tmp_path / "plugins" / "snakemake_storage_plugin_folder"
    plugin.mkdir(parents=True)
    (plugin / "__init__.py").write_text(STORAGE_PLUGIN)
    theirs = tmp_path / "store" / "results" / "report.html"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("my thesis")
    searched = os.pathsep.join([str(plugin.parent), os.environ.get("PYTHONPATH", "")])

    storage = ["--default-storage-provider", "folder", "--default-storage-prefix", "store"]
    output = workflow.call(*storage, ok=False, env=os.environ | {"PYTHONPATH": searched})
    assert "ridgelab: --default-storage-provider folder is not supported" in output
    assert "Traceback" not in output
    assert list(theirs.parent.iterdir()) == [theirs]
    assert theirs.read_text() == "my thesis"
    assert not workflow.results.exists()


@pytest.mark.parametrize("path", ["sales <old>.csv", "<logs>/sales.csv", "sales {2024}.csv"])
@pytest.mark.slow
def test_a_table_whose_name_snakemake_would_expand_is_read(tmp_path, sales, path):
    workflow = Workflow(tmp_path)
    (tmp_path / path).parent.mkdir(exist_ok=True)
    sales.to_csv(tmp_path / path, index=False)
    workflow.ridgelab("run", path, "--target", "y", "diagnosis_table")
    diagnosis = workflow.tables()["diagnosis"]
    assert diagnosis.n_train[0] + diagnosis.n_test[0] == len(sales)


@pytest.mark.slow
def test_such_a_name_for_the_results_is_refused(tmp_path):
    output = Workflow(tmp_path).ridgelab("run", "--results", "try <new>", ok=False)
    assert "The results cannot go to try <new>" in output
