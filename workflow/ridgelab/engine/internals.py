"""Every reach into Snakemake's internals, for want of an option. Tests cover each.

Tested on Snakemake 9.27, which is why pyproject.toml allows no other minor version. A profile could
ask for some of this, but would override a site's own, and would not reach a module's user.
"""

import gc
import io
import os
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path, PurePath
from typing import Any, Protocol

from snakemake.executors.local import Executor
from snakemake.logging import logger
from snakemake_interface_scheduler_plugins.registry import SchedulerPluginRegistry

from ridgelab.engine.console import Console, refusing
from ridgelab.engine.fingerprint import workflow_folder
from ridgelab.engine.jobs import MOST_WORKERS
from ridgelab.engine.plan import Plan, Step
from ridgelab.engine.publishing import Publisher
from ridgelab.errors import InputError

OUTPUT_SUFFIXES = (".parquet", ".png", ".svg", ".html", ".json", ".yaml")
DEFAULT_RATE = (100, 1)
"""Snakemake's limit on jobs, and the seconds that it applies to."""


class Guest(Protocol):
    """One use of the workflow, of which a user's Snakefile may have several."""

    plan: Plan
    publisher: Publisher

    def check(self) -> None: ...

    def succeed(self) -> None: ...


def folder_of(workflow: Any, results: Path) -> Path:
    """Return where a folder really is, under the prefix of the module that is being read."""
    return Path(workflow.modifier.modify_path(f"{results}/{{file}}".removeprefix("./"))).parent


def is_alone(workflow: Any) -> bool:
    """Say whether ours is the Snakefile that Snakemake was given, and no part of a user's."""
    return Path(workflow.main_snakefile).resolve() == (workflow_folder() / "Snakefile").resolve()


def is_module(workflow: Any) -> bool:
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
        if (
            outputs
            and outputs[0].parent.name == "{key}"
            and outputs[0].parent.parent.parent == cache
        ):
            declared = dict(rule.input.items()), dict(rule.params.items())
            steps[outputs[0].parts[-3]] = Step(rule.name, *declared, [o.name for o in outputs])
    return steps


class Host:
    """The hooks in one Snakemake workflow."""

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.alone = workflow, is_alone(workflow)
        self.guests: dict[Path, Any] = {}
        self.running: dict[Future[None], str] = {}
        self.executing = self.planned = False
        _wrap(workflow, "_build_dag", self._build_dag)
        _wrap(workflow, "execute", self._execute)

    @classmethod
    def of(cls, workflow: Any) -> "Host":
        if not hasattr(workflow, "ridgelab"):
            workflow.ridgelab = cls(workflow)
        return workflow.ridgelab

    def _guest_of(self, rule: Any) -> Guest | None:
        """Each of our rules has its log in its guest's cache."""
        return self.guests.get(Path(rule.log[0].rpartition("/logs/")[0])) if rule.log else None

    def _copies(self, guest: Guest) -> list[Any]:
        """Return the jobs that publish a guest's files."""
        jobs = (job for job in self.workflow.dag.jobs if "published" in job.wildcards_dict)
        return [job for job in jobs if self._guest_of(job.rule) is guest]

    # Planning.

    def _build_dag(self, build: Callable[[], None]) -> None:
        dag = self.workflow.dag
        if not self.workflow.is_main_process:
            return build()
        with refusing():
            for guest in self.guests.values():
                guest.check()
                self._rules_to_files(guest, dag.targetrules, dag.targetfiles)
                dag.targetfiles |= self._rules_to_files(guest, dag.untilrules, dag.untilfiles)
            _wrap(dag, "incomplete_files", self._incomplete_files)
            _wrap(dag, "update_needrun", self._update_needrun)
            build()
        self.planned = True
        self._publish_last()
        return None

    def _rules_to_files(self, guest: Guest, rules: set[Any], files: set[str]) -> set[str]:
        """Let a rule whose one wildcard is the key be a target, under the main config."""
        plan, publisher, found = guest.plan, guest.publisher, set[str]()
        for name, step in plan.steps.items():
            rule = self.workflow.get_rule(step.rule)
            if rules & {rule, rule.name} and rule.wildcard_names == {"key"}:
                shown = [publisher.root / p for p, out in plan.outputs.items() if out.step == name]
                kept = [publisher.cache / str(file) for file in plan.files(name, plan.config, {})]
                found.update(map(str, shown or kept))
                rules -= {rule, rule.name}
        files |= found
        return found

    async def _incomplete_files(self, find: Callable[[], Any]) -> list[Any]:
        """Our writes are atomic, so a file that exists is whole even if its job was cut short."""
        return [file for file in await find() if not self._guest_of(file.rule)]

    async def _update_needrun(self, update: Callable[..., Any], **options: Any) -> None:
        """Let keys decide which of our jobs run, and not times or Snakemake's own records."""
        dag = self.workflow.dag
        for guest in self.guests.values():
            if self._force_outdated(guest):
                # Whatever is published, the provenance must go on describing the folder.
                for path in guest.plan.wanted(guest.plan.config, "every"):
                    file = str(guest.publisher.root / path)
                    dag.targetjobs.add(await dag.update(await dag.file2jobs(file), file=file))
                self._force_outdated(guest)
                dag.update_jobids()
            self._refuse_other_spellings(guest)
        asked = dag.forcefiles | {f for f in dag.targetfiles if not Path(f).exists()}
        rules = {job.rule for job in dag.jobs if not (job.output and asked.isdisjoint(job.output))}
        rules |= {rule for rule in dag.rules if not self._guest_of(rule)} | dag.forcerules
        # The other rules still run if a job needs their missing output, or their input is remade.
        given = dag.rules_allowed_for_needrun
        dag.rules_allowed_for_needrun = given or {"", *(rule.name for rule in rules)}
        await update(**options)
        dag.rules_allowed_for_needrun = given
        if self.planned:  # a user's checkpoint may have added jobs
            self._publish_last()

    def _refuse_other_spellings(self, guest: Guest) -> None:
        """Snakemake matches paths as text, and would take another spelling for a source file."""
        ours = {str(guest.publisher.root / path) for path in guest.plan.outputs}
        real = {os.path.realpath(path): path for path in ours}
        theirs = (job for job in self.workflow.dag.jobs if not self._guest_of(job.rule))
        for rule, file in ((job.rule, file) for job in theirs for file in job.input):
            if (
                file.endswith(OUTPUT_SUFFIXES)
                and file not in ours
                and os.path.realpath(file) in real
            ):
                raise InputError(
                    f"The rule {rule.name} reads {file}, which would never be brought up to "
                    f"date. Write it as {real[os.path.realpath(file)]}."
                )

    def _force_outdated(self, guest: Guest) -> bool:
        paths = [job.wildcards.published for job in self._copies(guest)]
        outdated = [path for path in paths if not guest.publisher.is_current(path)]
        guest.publisher.refuse_to_overwrite(outdated, [])
        self.workflow.dag.forcefiles.update(str(guest.publisher.root / path) for path in outdated)
        return bool(outdated)

    def _publish_last(self) -> None:
        """Make each copy wait until the twins of all of them are made."""
        dag = self.workflow.dag
        pending = set(dag.needrun_jobs())
        for guest in self.guests.values() if self.executing else ():
            copies = pending.intersection(self._copies(guest))
            makers = pending & {maker for job in copies for maker in dag._dependencies[job]}
            for job in copies:
                for maker in makers.difference(dag._dependencies[job]):
                    dag._dependencies[job][maker], dag.depending[maker][job] = set(), set()
                    dag._n_until_ready[job] += 1

    # Running.

    def _execute(self, execute: Callable[..., Any], **options: Any) -> Any:
        workflow, self.executing = self.workflow, True
        self._suit_small_jobs(options)
        self.pool = ThreadPoolExecutor((workflow.resource_settings.cores or 0) + 64)
        _wrap(Executor, "run_single_job", self._start)
        if options["executor_plugin"].common_settings.dryrun_exec or not workflow.is_main_process:
            return execute(**options)
        terse = self.alone and not workflow.output_settings.verbose
        console = Console(lambda: list(self.running.copy().values()), terse)
        try:
            with console.watching([h for h in logger.handlers if h.name == "DefaultStreamHandler"]):
                result = execute(**options)
        finally:
            if self.running:
                # After Ctrl-C. A thread cannot be stopped, and Python would wait for it.
                weakref.finalize._exitfunc()  # type: ignore[attr-defined]
                sys.stdout.flush()
                os._exit(130)
        for guest in self.guests.values():
            guest.succeed()
        return result

    def _suit_small_jobs(self, options: dict[str, Any]) -> None:
        """Change the defaults that assume jobs of minutes, and leave what a user has set."""
        workflow, scheduling = self.workflow, self.workflow.scheduling_settings
        if scheduling.scheduler == "ilp":  # which starts a solver for every choice
            options["scheduler_plugin"] = SchedulerPluginRegistry().get_plugin("greedy")
            options["scheduler_settings"] = options["greedy_scheduler_settings"]
        gc.set_threshold(100_000)  # or a wide table's columns are searched for cycles over and over
        scheduling.subsample = scheduling.subsample or 64
        rate, local = scheduling.max_jobs_per_timespan, options["executor_plugin"].common_settings
        if rate and (rate.max_jobs, rate.timespan) == DEFAULT_RATE and local.local_exec:
            scheduling.max_jobs_per_timespan = None
        if "drawing" not in workflow.global_resources:  # a figure that waits should hold no core
            workflow.register_resource("drawing", MOST_WORKERS)
        if workflow.remote_exec:
            # A submission's own Snakemake would start a process for each member of its group.
            workflow.group_settings.group_components = {"cells": sys.maxsize}
            if all(
                map(self._guest_of, map(workflow.get_rule, workflow.dag_settings.allowed_rules))
            ):
                workflow.execution_settings.use_threads = True

    def _start(self, start: Callable[..., Any], executor: Any, job: Any) -> Future[None]:
        """Run our jobs in threads: a process costs seconds, and most of them take milliseconds."""
        if not (guest := self._guest_of(job.rule)):
            return start(executor, job)
        if "published" in job.wildcards_dict and not guest.publisher.has_published:
            guest.publisher.has_published = True
            guest.publisher.withdraw_outdated()
        usual = executor.pool, executor.use_threads
        executor.pool, executor.use_threads = self.pool, True
        try:
            future = start(executor, job)
        finally:
            executor.pool, executor.use_threads = usual
        self.running[future] = job.rule.name
        future.add_done_callback(self.running.pop)
        return future


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a method by one that gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
