"""The reaches into Snakemake's internals, for want of an option. Tests cover each.

This is the one file that imports Snakemake. It installs the hooks of dag.py and cluster.py too.
Tested on Snakemake 9.27, which is why pyproject.toml allows no other minor version. A profile could
ask for some of this, but would override a site's own, and would not reach a module's user.
"""

import gc
import io
import logging
import os
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path, PurePath
from typing import Any

from snakemake.executors.local import Executor
from snakemake.logging import ColorizingTextHandler, logger
from snakemake.pathvars import PATHVAR_REGEX
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_scheduler_plugins.registry import SchedulerPluginRegistry

from ridgelab.engine.atomic import use_own_scratch_files
from ridgelab.engine.cluster import Submissions
from ridgelab.engine.console import Console, quiet
from ridgelab.engine.dag import DagHooks
from ridgelab.engine.fingerprint import workflow_folder
from ridgelab.engine.guests import Guests, is_copy
from ridgelab.engine.jobs import MOST_WORKERS
from ridgelab.engine.plan import Step
from ridgelab.engine.wrapping import wrap
from ridgelab.errors import InputError

DEFAULT_RATE = (100, 1)
"""Snakemake's limit on jobs, and the seconds that it applies to."""
CANDIDATES = 64
"""The ready jobs among which the scheduler chooses at a time."""
SPARE_THREADS = 64
"""Threads beyond the cores, for jobs that ask for none."""
INTERRUPTED = 130
"""The exit code after Ctrl-C."""


def refuse_storage(workflow: Any) -> None:
    """Refuse a default storage provider, under which our files would be passing copies.

    The publisher would look in the wrong place for a stranger's file, and for an outdated one.
    """
    if provider := workflow.storage_settings.default_storage_provider:
        raise InputError(
            f"--default-storage-provider {provider} is not supported: the results must be in a "
            "folder that every job can see. Remove that option from the command or its profile, "
            "and copy the results to the storage afterwards."
        )


def is_literal(path: str) -> bool:
    """Say whether Snakemake takes a path as it is, and sees no {wildcard} or <variable> in it."""
    return set(path).isdisjoint("{}") and not PATHVAR_REGEX.search(path)


def folder_of(workflow: Any, results: Path) -> Path:
    """Return where a folder really is, under the prefix of the module that is being read."""
    any_file = f"{results}/{{file}}".removeprefix("./")
    folder = Path(workflow.modifier.modify_path(any_file)).parent
    if variable := PATHVAR_REGEX.search(str(folder)):
        raise InputError(
            f"The results cannot go to {folder}, since Snakemake takes {variable[0]} for a "
            "variable. Name a folder without < and >."
        )
    return folder


def is_alone(workflow: Any) -> bool:
    """Say whether ours is the Snakefile that Snakemake was given, and no part of a user's."""
    return Path(workflow.main_snakefile).resolve() == (workflow_folder() / "Snakefile").resolve()


def is_module(workflow: Any) -> bool:
    """Say whether the Snakefile that is being read is a module of a user's."""
    return not workflow.modifier.is_main_snakefile()


def profiles_set_cores(arguments: list[str]) -> bool:
    """Say whether the profiles of a command line choose how many jobs run, or where."""
    from snakemake.cli import parse_args  # slow, and a run has it already

    try:
        with redirect_stderr(io.StringIO()):
            _, options = parse_args(arguments)
    except (Exception, SystemExit):
        return True  # Snakemake will read the same arguments, and say what is wrong with them
    return bool(options.cores or options.jobs or options.executor not in (None, "local"))


def read_steps(workflow: Any, cache: Path) -> dict[str, Step]:
    """Return the rules that write under a cache folder, by the name that they have there."""
    steps = {}
    for rule in workflow.rules:
        outputs = [PurePath(output) for output in rule.output]
        if not outputs:
            continue
        key_folder = outputs[0].parent
        step_folder = key_folder.parent
        if key_folder.name == "{key}" and step_folder.parent == cache:
            steps[step_folder.name] = Step(
                rule=rule.name,
                inputs=dict(rule.input.items()),
                params=dict(rule.params.items()),
                outputs=[output.name for output in outputs],
            )
    return steps


class Host:
    """The hooks in one Snakemake workflow."""

    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.alone = is_alone(workflow)
        self.guests = Guests()
        self.dag_hooks = DagHooks(workflow, self.guests)
        self.running: dict[Future[None], str] = {}
        wrap(workflow, "execute", self._execute)

    @classmethod
    def of(cls, workflow: Any) -> "Host":
        """Return a workflow's host, and install it if this is its first guest."""
        if not hasattr(workflow, "ridgelab"):
            workflow.ridgelab = cls(workflow)
        return workflow.ridgelab

    def _execute(self, execute: Callable[..., Any], **options: Any) -> Any:
        workflow = self.workflow
        self.dag_hooks.is_executing = True
        self._suit_small_jobs(options)
        if workflow.remote_exec:
            self._suit_a_node()
        self.pool = ThreadPoolExecutor((workflow.resource_settings.cores or 0) + SPARE_THREADS)
        wrap(Executor, "run_single_job", self._start)
        if options["executor_plugin"].common_settings.dryrun_exec or not workflow.is_main_process:
            return execute(**options)
        wrap(RemoteExecutor, "__init__", self._watch_submissions)
        return self._execute_with_console(execute, options)

    def _execute_with_console(self, execute: Callable[..., Any], options: dict[str, Any]) -> Any:
        console = Console(
            running=lambda: list(self.running.copy().values()),
            terse=self.alone and not self.workflow.output_settings.verbose,
        )
        terminal = [each for each in logger.handlers if each.name == "DefaultStreamHandler"]
        try:
            with console.watching(terminal):
                result = execute(**options)
        finally:
            if self.running:
                # After Ctrl-C. A thread cannot be stopped, and Python would wait for it.
                weakref.finalize._exitfunc()  # type: ignore[attr-defined]
                sys.stdout.flush()
                os._exit(INTERRUPTED)
        for guest in self.guests.values():
            guest.succeed()
        return result

    def _watch_submissions(
        self, initialise: Callable[..., None], executor: Any, *rest: Any, **named: Any
    ) -> None:
        initialise(executor, *rest, **named)
        Submissions(executor, is_running=lambda job: job in self.workflow.scheduler.running)

    def _suit_small_jobs(self, options: dict[str, Any]) -> None:
        """Change the defaults that assume jobs of minutes, and leave what a user has set."""
        scheduling = self.workflow.scheduling_settings
        if scheduling.scheduler == "ilp":  # which starts a solver for every choice
            options["scheduler_plugin"] = SchedulerPluginRegistry().get_plugin("greedy")
            options["scheduler_settings"] = options["greedy_scheduler_settings"]
        scheduling.subsample = scheduling.subsample or CANDIDATES

        rate = scheduling.max_jobs_per_timespan
        is_local = options["executor_plugin"].common_settings.local_exec
        if is_local and rate and (rate.max_jobs, rate.timespan) == DEFAULT_RATE:
            scheduling.max_jobs_per_timespan = None

        gc.set_threshold(100_000)  # or a wide table's columns are searched for cycles over and over
        if "drawing" not in self.workflow.global_resources:
            # A figure that waits for a worker should hold no core.
            self.workflow.register_resource("drawing", MOST_WORKERS)

    def _suit_a_node(self) -> None:
        """Adjust a submission's own Snakemake, which would start a process for each member."""
        workflow = self.workflow
        workflow.group_settings.group_components = {"cells": sys.maxsize}
        rules = map(workflow.get_rule, workflow.dag_settings.allowed_rules)
        if all(map(self.guests.of, rules)):
            workflow.execution_settings.use_threads = True
        use_own_scratch_files()

    def _start(self, start: Callable[..., Any], executor: Any, job: Any) -> Future[None]:
        """Run our jobs in threads: a process costs seconds, and most of them take milliseconds."""
        guest = self.guests.of(job.rule)
        if not guest:
            return start(executor, job)
        if is_copy(job):
            guest.publisher.begin()
        usual_pool = executor.pool
        usually_in_threads = executor.use_threads
        executor.pool = self.pool
        executor.use_threads = True
        try:
            future = start(executor, job)
        finally:
            executor.pool = usual_pool
            executor.use_threads = usually_in_threads
        self.running[future] = job.rule.name
        future.add_done_callback(self.running.pop)
        return future


def run_snakemake(arguments: list[str], quietly: bool) -> None:
    """Run Snakemake in this process, and exit. Its warnings and errors are shown in any case."""
    from snakemake.cli import main

    def emit_if_amiss(emit: Callable[..., None], handler: Any, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            emit(handler, record)

    if quietly:
        quiet.set()
        wrap(ColorizingTextHandler, "emit", emit_if_amiss)
    main(arguments)
