"""The two places where ridgelab reaches into Snakemake, for want of an option. Tests cover both.

Neither setting exists yet while the Snakefile is read, so both are made from input functions.
"""

from typing import Any

from ridgelab.config.values import MAX_JOBS


def force_if_named(workflow: Any, paths: list[str]) -> None:
    """Rebuild outdated files that were asked for by name, which would pass because they exist."""
    if workflow.dag is not None:
        workflow.dag.forcefiles.update(workflow.dag.targetfiles.intersection(paths))


def keep_group_in_one_process(workflow: Any, group: str) -> None:
    """A submission runs in a Snakemake of its own, which reads no profile. Left alone, it would
    start one or two more processes for each member of its group, at seconds apiece."""
    if workflow.remote_exec and workflow.execution_settings is not None:
        workflow.execution_settings.use_threads = True
        workflow.group_settings.group_components = {group: MAX_JOBS}
