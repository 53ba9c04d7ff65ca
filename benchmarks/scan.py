"""Look for cliffs: tables that take much longer to fit than a larger one does."""

import time
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ridgelab import RidgeRegressor
from timing import row

USUAL = {"rows": 5000, "numbers": 5, "levels": 5}
SCANS = {
    "rows": (300, 999, 1000, 2000, 5000, 10_000, 20_000, 50_000, 200_000),
    "numbers": (5, 20, 50, 51, 100, 400, 401, 960, 961),
    "levels": (5, 20, 21, 60, 61, 150, 290, 301, 1000),
}
"""Each scan varies one size, and has the two sides of each size at which the fit changes course."""

CATEGORIES = 10


def seconds(rows, numbers, levels):
    """Return the CPU time of fitting some numbers, five of which matter, and ten categories."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, numbers))).add_prefix("x")
    y = np.sin(2 * table.iloc[:, :5]).sum(axis=1) + random.normal(size=rows)
    codes = pd.DataFrame(random.integers(levels, size=(rows, CATEGORIES))).add_prefix("c")
    y += sum(0.5 * random.normal(size=levels)[codes[name]] for name in codes)
    table = table.join("level " + codes.astype(str))
    start = time.process_time()
    RidgeRegressor(effects="auto").fit(table, y)
    return time.process_time() - start


def measure():
    """Yield the worst cliff of each scan."""
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        seconds(**USUAL | {"levels": 1000})  # which compiles the kernels
        for name, sizes in SCANS.items():
            times = {size: seconds(**USUAL | {name: size}) for size in sizes}
            less, more = max(combinations(sizes, 2), key=lambda two: times[two[0]] / times[two[1]])
            yield row(
                f"The worst cliff in {name}: {less:,}",
                ours=times[less],
                beside=f"{more:,} {name}",
                other=times[more],
                faster=False,
            )
