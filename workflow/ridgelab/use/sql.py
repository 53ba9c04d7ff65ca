"""A model as one SQL query, whose three layers give values, linear predictors and predictions."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlglot import exp

from ridgelab.reading.column import Column
from ridgelab.regression.saved import Saved
from ridgelab.use.shapes import placed_terms
from ridgelab.use.sql_columns import TABLE, ColumnReader
from ridgelab.use.sql_terms import Sql, TermWriter, cases, constant, held, times, total

LARGEST_ETA = 700
"""Beyond this, PostgreSQL would refuse an exponential."""

EXPOSURE = "exposure"
ID = "id"


def query(saved: Saved, dialect: str, id_column: str | None = None) -> str:
    """Return the query that predicts each row of the table `new_rows`."""
    missing = saved.about["dialect"]["missing"]
    terms = placed_terms(saved)
    used = sorted({place for term, _ in terms for place in term.columns})
    values = {f"v{at}": ColumnReader(saved.columns[at], missing, dialect).value() for at in used}
    carried: dict[str, Sql] = {}
    if exposure := saved.about.get("exposure"):
        amount = ColumnReader(Column(exposure), missing, dialect).value()
        carried[EXPOSURE] = exp.Coalesce(this=amount, expressions=[constant(1)])
    if id_column:
        carried[ID] = exp.column(exp.to_identifier(id_column, quoted=True), table=TABLE)

    writer = TermWriter(saved.columns)
    etas = {
        f"eta{target}": total([constant(own[0]), *(writer.sum(t, own[1:][at]) for t, at in terms)])
        for target, own in enumerate(saved.coefficients)
    }
    outputs = dict(_of_classes(saved) if saved.family.is_joint else _of_targets(saved))
    if id_column:
        outputs = {
            f"{id_column}_id" if id_column in outputs else id_column: exp.column(ID)
        } | outputs

    layer = _select(values | carried, exp.to_table(TABLE))
    if writer.angles:
        layer = _select(_same([*values, *carried]) | writer.angles, _kept_apart(layer))
    layer = _select(etas | _same(carried), _kept_apart(layer))
    whole = _select(outputs, _kept_apart(layer), quoted=True)
    return whole.sql(dialect, pretty=True, copy=False, max_text_width=200) + "\n"


def _same(names: Any) -> dict[str, Sql]:
    return {name: exp.column(name) for name in names}


def _select(columns: Mapping[str, Sql], source: Sql, quoted: bool = False) -> exp.Select:
    named = [
        exp.Alias(this=part, alias=exp.to_identifier(name, quoted=quoted))
        for name, part in columns.items()
    ]
    return exp.Select(expressions=named).from_(source, copy=False)


def _kept_apart(layer: exp.Select) -> Sql:
    """Make a subquery. Without its OFFSET, a planner would copy it into every use of a column."""
    return layer.offset(0, copy=False).subquery("layer", copy=False)


def _exp(eta: Sql) -> Sql:
    return exp.Exp(this=held(eta, -LARGEST_ETA, LARGEST_ETA))


def _of_targets(saved: Saved) -> Iterator[tuple[str, Sql]]:
    link = "log" if saved.about.get("log") else saved.family.link_name
    for place, target in enumerate(saved.targets):
        mean = held(exp.column(f"eta{place}"), target.get("floor"), target.get("ceiling"))
        if link == "log":
            mean = times(target["smearing"], _exp(mean))
        elif link == "logit":
            mean = constant(1) / total([constant(1), _exp(times(-1.0, mean))])
        if saved.about.get("exposure"):
            mean = times(mean, exp.column(EXPOSURE))
        yield "prediction" if len(saved.targets) == 1 else f"prediction_{target['name']}", mean


def _of_classes(saved: Saved) -> Iterator[tuple[str, Sql]]:
    classes = saved.about["classes"]
    etas = [exp.column(f"eta{place}") for place in range(len(classes))]
    greatest = exp.func("GREATEST", *etas)
    names = map(exp.Literal.string, classes)
    yield (
        "prediction",
        cases(zip((eta.copy() for eta in etas), names, strict=True), exp.Null(), greatest),
    )
    for name, own in zip(classes, etas, strict=True):
        yield f"probability_{name}", constant(1) / total([_exp(eta - own) for eta in etas])
