"""A sweep of 200 points beside a sweep of one, as whole commands on the default grid."""

import statistics
import tempfile
from pathlib import Path

from timing import STUDY, command, row


def measure():
    def timed(points):
        sweep = f"sweep={{data.synthetic.seed: {{start: 1, stop: {points}, step: 1}}}}"
        with tempfile.TemporaryDirectory() as scratch:
            words = [*STUDY, "--cores", 8, "sweep", "--config", sweep]
            cold, *idle = (command(words, Path(scratch)).seconds for _ in range(4))
        return cold, statistics.median(idle)

    timed(1)  # compile
    one = timed(1)
    many = timed(200)
    yield row(
        "A sweep of 200 seeds, from nothing", many[0], "one seed", one[0], "< 10×", faster=False
    )
    yield row("The same, with nothing to do", many[1], "one seed", one[1], "< 3×", faster=False)
