"""Hooks in Snakemake's planning, so that keys decide which jobs run and copies are made last.

Like internals.py, which installs them, this reaches into Snakemake for want of an option.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ridgelab.engine.console import refusing
from ridgelab.engine.guests import Guest, Guests, is_copy
from ridgelab.engine.wrapping import wrap
from ridgelab.errors import InputError

OUTPUT_SUFFIXES = (".parquet", ".png", ".svg", ".html", ".json", ".yaml")


class DagHooks:
    """Adjusts the graph of jobs of one workflow."""

    def __init__(self, workflow: Any, guests: Guests) -> None:
        self.workflow = workflow
        self.guests = guests
        self.is_executing = False
        self.is_built = False
        wrap(workflow, "_build_dag", self._build_dag)

    def _build_dag(self, build: Callable[[], None]) -> None:
        if not self.workflow.is_main_process:
            build()
            return
        dag = self.workflow.dag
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
        given = dag.rules_allowed_for_needrun
        dag.rules_allowed_for_needrun = given or self._rules_left_to_snakemake()
        await update(**options)
        dag.rules_allowed_for_needrun = given
        if self.is_built:  # a user's checkpoint may have added jobs
            self._publish_last()

    async def _add_provenance(self, guest: Guest) -> None:
        """Whatever is published, the provenance must go on describing the folder."""
        dag = self.workflow.dag
        for path in guest.plan.wanted(guest.plan.config, "every"):
            file = str(guest.publisher.root / path)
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
        """Snakemake matches paths as text, and would take another spelling for a source file."""
        ours = {str(guest.publisher.root / path) for path in guest.plan.outputs}
        spellings = {os.path.realpath(path): path for path in ours}
        for job in self.workflow.dag.jobs:
            if self.guests.of(job.rule):
                continue
            for file in job.input:
                if file in ours or not file.endswith(OUTPUT_SUFFIXES):
                    continue
                if spelling := spellings.get(os.path.realpath(file)):
                    raise InputError(
                        f"The rule {job.rule.name} reads {file}, which would never be brought up "
                        f"to date. Write it as {spelling}."
                    )

    def _force_outdated(self, guest: Guest) -> bool:
        """Force the copies that differ from their twins, and say whether there are any."""
        publisher = guest.publisher
        paths = [job.wildcards.published for job in self._copies(guest)]
        outdated = [path for path in paths if not publisher.is_current(path)]
        publisher.refuse_to_overwrite(outdated)
        self.workflow.dag.forcefiles.update(str(publisher.root / path) for path in outdated)
        return bool(outdated)

    def _publish_last(self) -> None:
        """Make each copy wait until the twins of all of them are made."""
        if not self.is_executing:
            return
        dag = self.workflow.dag
        pending = set(dag.needrun_jobs())
        for guest in self.guests.values():
            copies = pending.intersection(self._copies(guest))
            makers = pending & {maker for copy in copies for maker in dag._dependencies[copy]}
            for copy in copies:
                for maker in makers.difference(dag._dependencies[copy]):
                    dag._dependencies[copy][maker] = set()
                    dag.depending[maker][copy] = set()
                    dag._n_until_ready[copy] += 1

    def _copies(self, guest: Guest) -> list[Any]:
        """Return the jobs that publish a guest's files."""
        jobs = filter(is_copy, self.workflow.dag.jobs)
        return [job for job in jobs if self.guests.of(job.rule) is guest]
