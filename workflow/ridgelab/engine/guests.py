"""The studies in one Snakemake workflow, and which of its rules are theirs."""

from pathlib import Path
from typing import Any, Protocol

from ridgelab.engine.plan import Plan
from ridgelab.engine.publishing import Publisher


class Guest(Protocol):
    """One use of the workflow, of which a user's Snakefile may have several."""

    plan: Plan
    publisher: Publisher

    def check(self) -> None:
        """Refuse what the run would lose or ignore, before any job is planned."""

    def succeed(self) -> None:
        """End a run in which no job failed."""


class Guests(dict[Path, Any]):
    """Each guest, by its cache folder."""

    def of(self, rule: Any) -> Guest | None:
        """Return a rule's guest, or None for a user's own. Each of ours logs in its cache."""
        if not rule.log:
            return None
        cache = rule.log[0].rpartition("/logs/")[0]
        return self.get(Path(cache))


def is_copy(job: Any) -> bool:
    """Say whether a job of a guest copies a file from the cache to where users read it."""
    return "published" in job.wildcards_dict
