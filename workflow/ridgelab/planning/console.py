"""What a run shows on the terminal: progress, and refusals without Snakemake's stack of frames.

Snakemake's own log file still gets every line, and so does the terminal under --verbose.
"""

import logging
import sys
import time
from pathlib import Path

from ridgelab.planning.execution import REFUSAL, refusals

CHATTER = ("job_info", "job_started", "job_finished", "group_info", "shellcmd")
ROUTINE = ("Select jobs to execute", "Execute ", "Finished jobid")
LINES = 10
PATIENCE = 30.0
"""Off a terminal, progress is printed at every tenth of the jobs, or after this many seconds."""


class Console(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self.tenth, self.printed = 0, time.monotonic()
        self.live = sys.stderr.isatty()

    def attach(self, logger: logging.Logger) -> None:
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = str(getattr(record, "event", "")), vars(record)
        if event == "progress":
            self._show_progress(fields["done"], fields["total"])
            return False
        if record.levelno >= logging.ERROR:
            # On a cluster, the refusal was made by another process and is in the job's log.
            logs = [Path(log.partition(" (check log")[0]) for log in fields.get("log") or ()]
            texts = [log.read_text(encoding="utf-8").strip() for log in logs if log.is_file()]
            refusals.extend(text for text in texts if text.startswith(REFUSAL))
            return not refusals
        return event not in CHATTER and not str(record.msg).startswith(ROUTINE)

    def _show_progress(self, done: int, total: int) -> None:
        tenth, now = LINES * done // total, time.monotonic()
        if self.live or tenth > self.tenth or now > self.printed + PATIENCE:
            self.tenth, self.printed = tenth, now
            bar = "#" * (3 * tenth) + "." * (3 * (LINES - tenth))
            end = "\r" if self.live and done < total else "\n"
            print(f"[{bar}] {done:,} of {total:,} jobs", end=end, file=sys.stderr, flush=True)


def show_refusals() -> None:
    distinct = list(dict.fromkeys(refusals))
    more = [f"… and {len(distinct) - 5} more."] if len(distinct) > 5 else []
    print("", *distinct[:5], *more, "", sep="\n", file=sys.stderr)
