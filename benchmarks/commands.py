"""Whole Snakemake commands, in wall-clock time. A cold run has no results and no compiled code."""

import os
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import peers
from reference import both_grids, scaled_seconds
from timing import SNAKEMAKE, STUDY, command, row


def measure():
    """Yield this part's rows of the table."""
    with tempfile.TemporaryDirectory() as scratch:

        def run(name, *words, cores=8, compiled="warm"):
            folder = Path(scratch, name)
            folder.mkdir(exist_ok=True)
            return command(
                [*STUDY, "--cores", cores, *words], folder, NUMBA_CACHE_DIR=f"{scratch}/{compiled}"
            )

        yield from cold(run, Path(scratch))
        yield from edits(run, Path(scratch))
        yield from cores(run)


def cold(run, scratch):
    """Time runs from nothing beside the NumPy loop."""
    before = scaled_seconds(peers.numpy_loop, 100)
    colds = [run(f"descent{turn}", "descent", compiled=f"cold{turn}") for turn in range(3)]
    descent = statistics.median(each.seconds for each in colds)
    whole = run("study").seconds
    article = run("article", "article").seconds
    after = scaled_seconds(peers.numpy_loop, 100)
    loop = (before + after) / 2
    table = pd.read_parquet(scratch / "study/results/tables/descent.parquet")
    assert table.backtracks.sum() == sum(cell.backtracks for cell in both_grids())
    yield row("Cold `snakemake descent`", ours=descent, beside="NumPy loop*", other=loop)
    yield row("Cold `snakemake article`", ours=article, beside="the whole study", other=whole)
    yield row(
        "Cold `snakemake`, the whole study",
        ours=whole,
        beside="NumPy loop*",
        other=loop,
    )


def edits(run, scratch):
    """Time a run with nothing to do, one with a new β, and one with ten times the cells."""
    (scratch / "Snakefile").write_text("rule one:\n    output: touch('done')\n")
    trivial = [command([*SNAKEMAKE, "--cores", 8], scratch).seconds for _ in range(4)][1:]
    idle = statistics.median(run("study").seconds for _ in range(3))
    yield row(
        "Nothing to do",
        ours=idle,
        beside="a one-rule Snakefile",
        other=statistics.median(trivial),
        faster=False,
    )

    more = ["--config", "descent={betas: [0.1, 0.2, 0.3, 0.4, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9]}"]
    figures = scratch / "study/results/figures"
    before = {path: path.stat().st_mtime_ns for path in figures.glob("*.png")}
    added = run("study", *more).seconds
    changed = [path for path, time in before.items() if path.stat().st_mtime_ns != time]
    for path in changed:
        newest = max(figures.parent.glob(f"cache/figure/*/{path.name}"), key=os.path.getmtime)
        shutil.rmtree(newest.parent)
    for page in ("report", "article_page"):
        shutil.rmtree(figures.parent / "cache" / page)
    redrawn = run("study", *more).seconds
    yield row(
        "Adding a β",
        ours=added,
        beside=f"its {len(changed)} figures and the report",
        other=redrawn,
        faster=False,
    )

    few = run("few", "descent").seconds
    denser = "descent={alphas: {start: 0.1, stop: 0.9, num: 90}}"
    many = run("many", "descent", "--config", denser).seconds
    yield row(
        "`snakemake descent`, 1,620 cells",
        ours=many,
        beside="162 cells",
        other=few,
        faster=False,
    )


def cores(run):
    """Time the atlas on one core and on two, and check that BLAS adds no threads."""

    def atlas(points, cores):
        words = ["atlas_table", "--forcerun", "atlas", "--config", f"atlas={{points: {points}}}"]
        return run("study", *words, cores=cores)

    rounds = [(atlas(181, 1), atlas(181, 2), atlas(2, 1)) for _ in range(3)]
    one, two, start = np.median([[each.seconds for each in turn] for turn in rounds], axis=0)
    busy = statistics.median(both.cpu_seconds - tiny.cpu_seconds for _, both, tiny in rounds)
    yield row(
        "The atlas on two cores, whole command",
        ours=two,
        beside="one core",
        other=one,
    )
    yield row(
        "The same, less a 2 × 2 atlas's time",
        ours=two - start,
        beside="one core",
        other=one - start,
    )
    yield row("The same", ours=two - start, beside="its own CPU time", other=busy)

    heavy = ["data={synthetic: {rows: 2000, features: 200}}", "replicates={seeds: 50}"]
    words = ["replicate_lambdas_table", "--config", *heavy]
    on_eight = run("blas8", *words, cores=8).cpu_seconds
    on_one = run("blas1", *words, cores=1).cpu_seconds
    yield row(
        "CPU time of BLAS-heavy jobs, `--cores 8`",
        ours=on_eight,
        beside="`--cores 1`",
        other=on_one,
        faster=False,
    )
