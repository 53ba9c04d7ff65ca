"""What a run shows on the terminal: progress, and refusals without Snakemake's stack of frames.

Snakemake's own log file still gets every line, and so does the terminal under --verbose.
"""

import io
import logging
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ridgelab.errors import InputError, listed

CHATTER = ("job_info", "job_started", "job_finished", "group_info", "shellcmd")
ROUTINE = ("Select jobs to execute", "Execute ", "Finished jobid")
STOPPING = "Terminating processes on user request"
"""Snakemake also says this when a refusal ends the run."""
PATIENCE = 5.0
"""Off a terminal, progress is printed at every tenth of the jobs, or after this many seconds."""
MOST_REFUSALS = 5
LINE_WIDTH = 79
REFUSAL = "ridgelab: "
refusals: list[str] = []
"""What this process has refused, kept in memory because a full disk has no room for a log."""


def print_anything() -> None:
    """Let the terminal show an escape for a character that its encoding lacks, such as λ."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str, end: str = "\n") -> None:
    """Print on the terminal, over any progress bar."""
    clear = "\x1b[K" if sys.stderr.isatty() else ""
    print(f"{text}{clear}", end=end, file=sys.stderr, flush=True)


@contextmanager
def refusing() -> Iterator[None]:
    """End the run with a message. Snakemake would catch an exception, and might carry on."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"{REFUSAL}{error}")


@contextmanager
def reporting(log: str, context: str = "") -> Iterator[None]:
    """Leave the cause of a job's failure in its log: a message if users can act on it."""
    try:
        yield
    except Exception as error:
        text = traceback.format_exc()
        if isinstance(error, InputError | OSError):
            text = f"{REFUSAL}{error}{context}"
            refusals.append(text)
        with suppress(OSError):
            Path(log).write_text(text + "\n", encoding="utf-8")
        raise


quiet = threading.Event()
"""Set if the terminal is to show only progress and the answer, and none of Snakemake's lines."""


class Console(logging.Filter):
    """Filters Snakemake's lines. If `terse`, a bar stands for those on jobs.

    `running` names the jobs in hand.
    """

    def __init__(self, running: Callable[[], list[str]], terse: bool) -> None:
        super().__init__()
        self.running = running
        self.terse = terse
        self.is_live = terse and sys.stderr.isatty()
        self.done = 0
        self.total = 0
        self.tenths_shown = 0
        self.started = time.monotonic()
        self.printed = self.started

    @contextmanager
    def watching(self, handlers: list[logging.Handler]) -> Iterator[None]:
        """Show progress while the block runs, and what was refused when it ends."""

        def beat() -> None:
            while not ended.wait(0.5):
                if time.monotonic() > self.printed + PATIENCE:
                    self._show_progress()

        for handler in handlers:
            handler.addFilter(self)
        ended = threading.Event()
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            _show_refusals()

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        event = str(fields.get("event", ""))
        if event == "progress":
            self._advance(fields["done"], fields["total"])
            return not self.terse
        if refusals and str(record.msg).startswith(STOPPING):
            return False
        if record.levelno >= logging.ERROR:
            refusals.extend(_refusals_in(fields.get("log") or ()))
            return not (refusals and self.terse)
        if not self.terse:
            return True
        if event == "run_info" and not quiet.is_set():
            say(str(record.msg))
            return False
        return not (event in CHATTER or str(record.msg).startswith(ROUTINE))

    @property
    def _tenths(self) -> int:
        return 10 * self.done // max(self.total, 1)

    def _advance(self, done: int, total: int) -> None:
        self.done = done
        self.total = total
        if self.terse and (self.is_live or self._tenths > self.tenths_shown):
            self._show_progress()

    def _show_progress(self) -> None:
        self.tenths_shown = self._tenths
        self.printed = time.monotonic()
        bar = "##" * self.tenths_shown
        jobs = f"{self.done:,} of {self.total:,} jobs" if self.total else "starting"
        text = f"[{bar:.<20}] {self.printed - self.started:.0f} s, {jobs}"
        if names := sorted(set(self.running())):
            text += f", now {listed(names, 2)}"
        if self.is_live and self.tenths_shown < 10:
            say(text[:LINE_WIDTH], end="\r")
        else:
            say(text)


def _refusals_in(logs: Iterable[str]) -> Iterator[str]:
    """Yield what a failed job refused. On a cluster, another process did that, in its log."""
    for log in logs:
        path = Path(log.partition(" (check log")[0])
        text = path.read_text("utf-8", "replace").strip() if path.is_file() else ""
        if text.startswith(REFUSAL):
            yield text


def _show_refusals() -> None:
    distinct = list(dict.fromkeys(refusals))
    if not distinct:
        return
    lines = distinct[:MOST_REFUSALS]
    if rest := len(distinct) - len(lines):
        lines.append(f"… and {rest} more.")
    say("\n".join(["", *lines, ""]))
