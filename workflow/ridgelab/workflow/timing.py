"""How long each job took: a line in its log, and one table of them all."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ridgelab.workflow.atomic import replacing

TABLE = "jobs.parquet"


def record(log: Path, step: str, wildcards: Mapping[str, str], seconds: float) -> None:
    """Note a finished job in its own log, which no other job on any node writes to."""
    others = [f"{name}={value}" for name, value in wildcards.items() if name != "key"]
    line = {
        "rule": step,
        "key": wildcards["key"],
        "wildcards": ", ".join(others),
        "seconds": round(seconds, 4),
        "ended": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    log.write_text(json.dumps(line) + "\n", encoding="utf-8")


def gather(cache: Path) -> None:
    """Write the table of the jobs that the cache's logs record, unless it is newer than they."""
    logs = cache / "logs"
    path = cache / TABLE
    if not logs.exists() or (path.exists() and path.stat().st_mtime_ns > logs.stat().st_mtime_ns):
        return
    # These are slow to import, and most runs that have nothing to do never come here.
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = []
    for log in logs.glob("*.log"):
        with suppress(ValueError):  # the log of a job that failed
            row = json.loads(log.read_bytes())
            rows.append(row | {"ended": datetime.fromisoformat(row["ended"])})
    texts = dict.fromkeys(["rule", "key", "wildcards"], pa.string())
    schema = pa.schema(texts | {"seconds": pa.float64(), "ended": pa.timestamp("ms", "UTC")})
    with replacing(path) as scratch, pa.OSFile(str(scratch), "wb") as sink:
        pq.write_table(pa.Table.from_pylist(rows, schema).sort_by("ended"), sink)
