"""Every reach into Snakemake's internals. Each is here for want of an option, and says why.

This is the one file that imports Snakemake. A profile could ask for some of this, but would
override a site's own, and would not reach a module's user. tests/workflow/test_snakemake_patches.py
fails if Snakemake changes under a patch, and pyproject.toml allows no other minor version.
"""

import gc
import io
import logging
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr
from pathlib import Path, PurePath
from typing import Any

from snakemake.executors.local import Executor
from snakemake.io import IOFile
from snakemake.jobs import Job
from snakemake.logging import ColorizingTextHandler, logger
from snakemake.pathvars import PATHVAR_REGEX
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor
from snakemake_interface_scheduler_plugins.registry import SchedulerPluginRegistry

from ridgelab.errors import InputError
from ridgelab.workflow.atomic import use_own_scratch_files
from ridgelab.workflow.console import Console, print_anything, quiet, refusing, reporting
from ridgelab.workflow.fingerprint import digest, workflow_folder
from ridgelab.workflow.jobs import MOST_WORKERS
from ridgelab.workflow.plan import WILDCARD, Step
from ridgelab.workflow.publishing import PROVENANCE, Guest, Guests, Publisher, is_copy


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a method by one that gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))


OUTPUT_SUFFIXES = (".parquet", ".png", ".svg", ".html", ".json", ".yaml", ".pdf", ".tex")


class DagHooks:
    """Adjusts the graph of jobs of one workflow."""

    def __init__(self, workflow: Any, guests: Guests) -> None:
        self.workflow = workflow
        self.guests = guests
        self.is_executing = False
        self.is_built = False
        wrap(workflow, "_build_dag", self._build_dag)

    def _build_dag(self, build: Callable[[], None]) -> None:
        """Check the config before any job is planned, and let a rule with a key be a target."""
        if not self.workflow.is_main_process:
            build()
            return
        dag = self.workflow.dag
        if self.is_executing and is_alone(self.workflow):
            self._lock_apart()
        with refusing():
            for guest in self.guests.values():
                guest.check()
                dag.targetfiles |= self._take_as_files(guest, dag.targetrules)
                until = self._take_as_files(guest, dag.untilrules)
                dag.untilfiles |= until
                dag.targetfiles |= until
            wrap(dag, "incomplete_files", self._incomplete_files)
            wrap(dag, "incomplete_external_jobid", self._submission_to_resume)
            wrap(dag, "update_needrun", self._update_needrun)
            build()
        self.is_built = True
        self._publish_last()

    def _lock_apart(self) -> None:
        """Give each results folder its own folder of locks, within the one that --unlock clears.

        A run that ends deletes the whole folder, with the locks of any run that is still going.
        """
        (guest,) = self.guests.values()
        persistence = self.workflow.persistence
        if not hasattr(persistence, "_lockdir"):  # its locks are in a database
            return
        folder = Path(persistence._lockdir, digest(str(guest.publisher.root.resolve())))
        folder.mkdir(parents=True, exist_ok=True)
        persistence._lockdir = str(folder)

    def _take_as_files(self, guest: Guest, rules: set[Any]) -> set[str]:
        """Take from `rules` those whose one wildcard is the key, and return their files.

        Snakemake takes no rule with a wildcard for a target. These get the main config's key.
        """
        plan = guest.plan
        files = set[Path]()
        for name, step in plan.steps.items():
            rule = self.workflow.get_rule(step.rule)
            if rule.wildcard_names != {"key"} or rules.isdisjoint({rule, rule.name}):
                continue
            rules -= {rule, rule.name}
            if published := [path for path, made in plan.outputs.items() if made.step == name]:
                files.update(guest.publisher.root / path for path in published)
            else:
                cached = plan.files(name, plan.config, member={})
                files.update(guest.publisher.cache / str(file) for file in cached)
        return set(map(str, files))

    async def _incomplete_files(self, find: Callable[[], Any]) -> list[Any]:
        """Our writes are atomic, so a file that exists is whole even if its job was cut short."""
        return [file for file in await find() if not self.guests.of(file.rule)]

    def _submission_to_resume(self, find: Callable[[Any], str | None], job: Any) -> str | None:
        """Submit our jobs afresh. One that an earlier run left was most likely cancelled."""
        members = job.jobs if job.is_group() else [job]
        if all(self.guests.of(member.rule) for member in members):
            return None
        return find(job)

    async def _update_needrun(self, update: Callable[..., Any], **options: Any) -> None:
        """Let keys decide which of our jobs run, and not times or Snakemake's own records."""
        dag = self.workflow.dag
        for guest in self.guests.values():
            if self._force_outdated(guest):
                await self._add_provenance(guest)
            self._refuse_other_spellings(guest)
        await self._by_keys(update, options)
        # A forced job may give another result under the same key, which must be published too.
        publishers = [guest.publisher for guest in self.guests.values()]
        remade = [each for each in publishers if self._makers(each, each.asked)]
        records = {str(each.root / PROVENANCE) for each in remade}
        if not records <= dag.forcefiles:
            dag.forcefiles.update(records)
            await self._by_keys(update, options)
        if self.is_built:  # a user's checkpoint may have added jobs
            self._publish_last()

    async def _by_keys(self, update: Callable[..., Any], options: dict[str, Any]) -> None:
        dag = self.workflow.dag
        given = dag.rules_allowed_for_needrun
        dag.rules_allowed_for_needrun = given or self._rules_left_to_snakemake()
        await update(**options)
        dag.rules_allowed_for_needrun = given

    async def _add_provenance(self, guest: Guest) -> None:
        """Whatever is published, the provenance must go on describing the folder."""
        dag = self.workflow.dag
        guest.publisher.asked.update(guest.plan.wanted(guest.plan.config, "every"))
        file = str(guest.publisher.root / PROVENANCE)
        candidates = await dag.file2jobs(file)
        dag.targetjobs.add(await dag.update(candidates, file=file))
        self._force_outdated(guest)
        dag.update_jobids()

    def _rules_left_to_snakemake(self) -> set[str]:
        """Name the rules whose jobs Snakemake may find a reason of its own to run.

        The others still run if a job needs their missing output, or if their input is remade.
        """
        dag = self.workflow.dag
        missing = {file for file in dag.targetfiles if not Path(file).exists()}
        asked_for = dag.forcefiles | missing
        rules = {job.rule for job in dag.jobs if not job.output or asked_for & set(job.output)}
        rules |= {rule for rule in dag.rules if not self.guests.of(rule)}
        rules |= dag.forcerules
        return {"", *(rule.name for rule in rules)}  # an empty set would allow them all

    def _refuse_other_spellings(self, guest: Guest) -> None:
        """Refuse a user's rule that spells the path of one of our files in another way.

        Snakemake matches paths as text, and would take another spelling for a source file.
        """
        publisher = guest.publisher
        for job in self.workflow.dag.jobs:
            if self.guests.of(job.rule):
                continue
            for file in job.input:
                path = file.endswith(OUTPUT_SUFFIXES) and publisher.path_of(Path(file))
                if path and file != str(publisher.root / path):
                    raise InputError(
                        f"The rule {job.rule.name} reads {file}, which would never be brought up "
                        f"to date. Write it as {publisher.root / path}."
                    )

    def _force_outdated(self, guest: Guest) -> bool:
        """Force the copies that differ from their twins, and say whether there are any."""
        publisher = guest.publisher
        publisher.by_name = {job.wildcards.published for job in self._copies(guest)}
        paths = sorted(publisher.by_name | publisher.asked)
        outdated = [path for path in paths if not publisher.is_current(path)]
        publisher.refuse_to_overwrite(outdated)
        forced = (path if path in publisher.by_name else PROVENANCE for path in outdated)
        self.workflow.dag.forcefiles.update(str(publisher.root / path) for path in forced)
        return bool(outdated)

    def _makers(self, publisher: Publisher, paths: set[str]) -> set[Any]:
        """Return the jobs that will make the twins of some outputs."""
        twins = {str(publisher.twin(path)) for path in paths}
        return {job for job in self.workflow.dag.needrun_jobs() if not twins.isdisjoint(job.output)}

    def _publish_last(self) -> None:
        """Make each copy wait until the twins of all of them are made."""
        if not self.is_executing:
            return
        dag = self.workflow.dag
        pending = set(dag.needrun_jobs())
        for guest in self.guests.values():
            copies = pending.intersection(self._copies(guest))
            publisher = guest.publisher
            makers = self._makers(publisher, publisher.asked | publisher.by_name)
            for copy in copies:
                for maker in makers.difference(dag._dependencies[copy]):
                    dag._dependencies[copy][maker] = set()
                    dag.depending[maker][copy] = set()
                    dag._n_until_ready[copy] += 1

    def _copies(self, guest: Guest) -> list[Any]:
        """Return the jobs that publish a guest's files."""
        jobs = filter(is_copy, self.workflow.dag.jobs)
        return [job for job in jobs if self.guests.of(job.rule) is guest]


class Submissions:
    """A record of its own of what a remote executor submits."""

    def __init__(self, executor: Any, is_running: Callable[[Any], bool]) -> None:
        self.executor = executor
        self.is_running = is_running
        self.uncancelled: dict[Any, Any] = {}
        wrap(executor, "run_job", self._submit)
        wrap(executor, "report_job_submission", self._record)
        wrap(executor, "cancel_jobs", self._cancel_jobs)
        wrap(executor, "cancel", self._cancel)

    def _submit(self, submit: Callable[..., Any], job: Any) -> Any:
        """Let a submission end before Ctrl-C acts, or its job would never be cancelled."""
        with _holding_ctrl_c():
            return submit(job)

    def _record(self, report: Callable[..., Any], submission: Any, *rest: Any, **named: Any) -> Any:
        """Note each submission. The executor's own list is empty while it checks their status."""
        self.uncancelled[submission.job] = submission
        return report(submission, *rest, **named)

    def _cancel_jobs(self, cancel_jobs: Callable[[list[Any]], None], _listed: list[Any]) -> None:
        """Cancel the jobs on our record, in place of those that the executor lists."""
        unfinished = [job for job in self.uncancelled.copy() if self.is_running(job)]
        if unfinished:
            cancel_jobs([self.uncancelled.pop(job) for job in unfinished])

    def _cancel(self, cancel: Callable[[], None]) -> None:
        """Cancel twice, since threads may submit more jobs while the first time waits for them."""
        cancel()
        self.executor.cancel_jobs([])


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Put off a first Ctrl-C until the block ends. A second one interrupts it."""
    usual = signal.getsignal(signal.SIGINT)
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or usual is not signal.default_int_handler:
        yield
        return
    was_pressed = False

    def hold(*_: Any) -> None:
        nonlocal was_pressed
        was_pressed = True
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if was_pressed:
        raise KeyboardInterrupt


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


def _steps(workflow: Any, cache: Path) -> dict[str, Any]:
    """Return the rules that write under a cache folder, by the name that they have there."""
    folders = {rule: PurePath(rule.output[0]).parent for rule in workflow.rules if rule.output}
    return {
        folder.parent.name: rule
        for rule, folder in folders.items()
        if folder.name == "{key}" and folder.parent.parent == cache
    }


def read_steps(workflow: Any, cache: Path) -> dict[str, Step]:
    """Return what each step declares. An output that has no name is called after its file."""
    steps = {}
    for step, rule in _steps(workflow, cache).items():
        names = {str(file): name for name, file in rule.output.items()}
        files = [PurePath(file) for file in rule.output]
        steps[step] = Step(
            rule=rule.name,
            inputs=dict(rule.input.items()),
            params=dict(rule.params.items()),
            outputs={file.name: names.get(str(file), file.stem) for file in files},
        )
    return steps


def add_logs(workflow: Any, cache: Path) -> None:
    """Give each step a log, named by its wildcards. Snakemake has no default for the directive."""
    for rule in _steps(workflow, cache).values():
        if not rule.log:
            wildcards = WILDCARD.finditer(PurePath(rule.output[0]).name)
            name = "_".join(["{key}", *(each[0] for each in wildcards)])
            rule.log.append(IOFile(f"{cache}/logs/{name}.log", rule=rule))


class Host:
    """The hooks in one Snakemake workflow."""

    def __init__(self, workflow: Any) -> None:
        print_anything()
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
        """Suit the run to thousands of small jobs, and show its progress in place of their log."""
        workflow = self.workflow
        self.dag_hooks.is_executing = True
        self._suit_small_jobs(options)
        if workflow.remote_exec:
            self._suit_a_node()
        self.pool = ThreadPoolExecutor((workflow.resource_settings.cores or 0) + SPARE_THREADS)
        wrap(Executor, "run_single_job", self._start)
        wrap(Job, "remove_existing_output", self._remove_output)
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
        """Make Ctrl-C cancel every job that a remote executor, of whatever kind, has sent."""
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

    def _remove_output(self, remove: Callable[..., Any], job: Any) -> Any:
        """Move an earlier output aside, before Snakemake deletes it for a new one."""
        if (guest := self.guests.of(job.rule)) and is_copy(job):
            with refusing(), reporting(job.log[0]):  # the scheduler drops the message of an exit
                guest.publisher.begin()
        return remove(job)

    def _start(self, start: Callable[..., Any], executor: Any, job: Any) -> Future[None]:
        """Run our jobs in threads: a process costs seconds, and most of them take milliseconds."""
        guest = self.guests.of(job.rule)
        if not guest:
            return start(executor, job)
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
        """Show warnings and errors alone. No option hides all of Snakemake's other lines."""
        if record.levelno >= logging.WARNING:
            emit(handler, record)

    if quietly:
        quiet.set()
        wrap(ColorizingTextHandler, "emit", emit_if_amiss)
    main(arguments)
