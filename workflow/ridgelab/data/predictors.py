"""Find the predictors that a config key names."""

from collections.abc import Sequence

from ridgelab.data.column import Column, Numbers
from ridgelab.errors import InputError
from ridgelab.files.headers import Header
from ridgelab.vocabulary import setting


def predictors_named(
    key: str, names: Sequence[str], columns: Numbers | list[Column], sources: list[str]
) -> list[str]:
    """Find the predictors that a config key names, among the table's columns."""
    if not names:
        return []
    header = Header(sources)
    predictors = {column.name for column in columns if column.is_used}
    found = []
    for name in names:
        places = header.matches(name)
        if not places:
            raise InputError(f"{setting(key)}: {header.lacks(name)}")
        if sources[places[0]] not in predictors:
            raise InputError(f"{setting(key)} names {name!r}, which is no predictor of this model.")
        found.append(sources[places[0]])
    return found
