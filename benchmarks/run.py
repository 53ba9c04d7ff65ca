"""Measure ridgelab and its peers side by side, check that they agree, and print a Markdown table.

python benchmarks/run.py [PART ...]
"""

import os
import sys
import time
from importlib import import_module

PARTS = (
    "kernels",
    "searches",
    "directions",
    "tuning",
    "suite",
    "losses",
    "commands",
    "sweeps",
    "small",
    "curves",
    "predictions",
    "levels",
    "scan",
    "wide",
    "pages",
    "square",
    "tall",
    "shards",
    "streaming",
)

if __name__ == "__main__":
    print("| Measure | Ours | Beside | Ratio |\n|---|---|---|---|")
    for part in sys.argv[1:] or PARTS:
        if part not in PARTS:
            sys.exit(f"The parts are {', '.join(PARTS)}.")
        start = time.perf_counter()
        for row in import_module(part).measure():
            print("|", " | ".join(row), "|", flush=True)
        print(f"{part} took {time.perf_counter() - start:.0f} s", file=sys.stderr, flush=True)
    print(f"\n{os.cpu_count()} cores, Python {sys.version.split()[0]}")
