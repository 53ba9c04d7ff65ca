import shutil

import numpy as np
import pandas as pd
import pytest

from helpers import InProcess, Workflow


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run once through Snakemake. Tests must not change it."""
    workflow = Workflow(tmp_path_factory.mktemp("finished"))
    workflow.jobs = workflow.run(cores=8)
    return workflow


@pytest.fixture
def workflow(finished, tmp_path):
    """A copy of the finished tiny study, to edit and run again."""
    shutil.copytree(finished.folder, tmp_path / "study")
    return Workflow(tmp_path / "study")


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The default study, of which only the tables that tests ask for are made."""
    return InProcess(tmp_path_factory.mktemp("reference"))


@pytest.fixture
def sales():
    random = np.random.default_rng(7)
    frame = pd.DataFrame(
        {
            "price": random.uniform(1, 9, 40).round(2),
            "ads": random.normal(1500, 400, 40).round(1),
            "region": random.choice(["north", "south", "west"], 40),
            "promo": random.random(40) < 0.5,
        }
    )
    signal = 0.01 * frame.ads - 2 * frame.price + 3 * (frame.region == "west") + frame.promo
    return frame.assign(y=(signal + random.normal(size=40)).round(3))
