"""Every command that a refusal offers is followed. It works, and keeps the rows and the target."""

import re
import shlex

import pandas as pd
import pytest

from helpers import table_study
from reading.test_files import REFUSED, csv, with_cell
from ridgelab import InputError
from ridgelab.cli import commands

ALSO = {
    "a word in the target": (lambda f: with_cell(f, "y", "pending"), {}),
    "a word in a third of a column": (
        lambda f: f.assign(ads=f.ads.astype(str).where(f.index % 3 > 0, "ask")),
        {},
    ),
    "one value too large": (lambda f: with_cell(f, "ads", "1e99"), {}),
    "a bad line and open dates": (
        lambda f: (
            csv(f.assign(t=["01/02/2026", "03/04/2026"] * 20))
            + "1,2\n1,2\n"
            + csv(f.assign(t="01/02/2026")[:1], header=False)
        ),
        {},
    ),
}
CASES = {name: (save, data) for name, (save, data, _) in REFUSED.items()} | ALSO


def offer(folder, table, data):
    """Return the keys of the command that a table's refusal offers, if it offers one."""
    with pytest.raises(InputError) as refused:
        table_study(folder, table, **data)["coefficients"]
    for command in re.findall(r"^  ridgelab (.*)$", str(refused.value), re.MULTILINE):
        arguments, others = commands._parser().parse_known_args(shlex.split(command))
        assert others == [str(folder / "table.csv")]
        return data | commands._data_keys(arguments)
    return None


@pytest.mark.slow
def test_every_offer_works_and_loses_only_the_rows_that_it_names(tmp_path, sales):
    followed = []
    for name, (save, data) in CASES.items():
        table = save(sales)
        if not (keys := offer(tmp_path, table, data)):
            continue
        followed.append(name)
        study = table_study(tmp_path, table, **keys)
        rows = len(table) if isinstance(table, pd.DataFrame) else len(table.splitlines()) - 1
        assert study["diagnosis"].n_train[0] >= rows - 2, name
        assert (study["columns"].role == "predictor").sum() >= min(len(study["columns"]) - 1, 3), (
            name
        )
    assert len(followed) >= 20
