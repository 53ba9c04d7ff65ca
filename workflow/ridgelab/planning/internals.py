"""The places where ridgelab reaches into Snakemake, for want of an option. Tests cover each.

These settings do not exist yet while the Snakefile is read, so they are made from input functions.
"""

from typing import Any

from ridgelab.config.values import MAX_JOBS

UNREACHABLE_RATE = 10_000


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


def drop_unreachable_rate_limit(workflow: Any) -> None:
    """Any limit starts timers, for which Snakemake waits a second before it exits. Its command
    line can raise the limit but not lift it."""
    limit = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= UNREACHABLE_RATE * limit.timespan:
        workflow.scheduling_settings.max_jobs_per_timespan = None
