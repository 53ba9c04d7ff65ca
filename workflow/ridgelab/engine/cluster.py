"""Make Ctrl-C cancel every job that a run has sent to a cluster.

Snakemake cancels the jobs on its executor's list. That list is empty while their status is being
checked, and lacks a job whose submission is under way.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ridgelab.engine.wrapping import wrap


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
        with _holding_ctrl_c():
            return submit(job)

    def _record(self, report: Callable[..., Any], submission: Any, *rest: Any, **named: Any) -> Any:
        self.uncancelled[submission.job] = submission
        return report(submission, *rest, **named)

    def _cancel_jobs(self, cancel_jobs: Callable[[list[Any]], None], _listed: list[Any]) -> None:
        unfinished = [job for job in self.uncancelled.copy() if self.is_running(job)]
        if unfinished:
            cancel_jobs([self.uncancelled.pop(job) for job in unfinished])

    def _cancel(self, cancel: Callable[[], None]) -> None:
        cancel()
        # That ended by waiting for any threads that submit, which may have sent more.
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
