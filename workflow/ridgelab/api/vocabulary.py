"""What the estimators call the workflow's settings and tables."""

from ridgelab.vocabulary import Vocabulary

DATA_KEYS = [
    "id",
    "drop",
    "categorical",
    "numeric",
    "dates",
    "text",
    "exposure",
    "decimal",
    "thousands",
    "missing",
    "date_format",
    "on_missing",
    "rare_levels",
    "reference",
    "folds",
    "split_seed",
    "weighting",
    "transform",
    "power",
]
"""The keys of the config's section `data` that the parameter `data` may hold."""

PARAMETERS = {
    "ridge.select": "lam",
    "ridge.unpenalized": "unpenalized",
    "ridge.errors": "errors",
    "ridge.effects": "effects",
    "ridge.linear": "linear",
    "ridge.pairs": "pairs",
    "ridge.intervals": "intervals",
    "data.power": "power",
    "ridge.level": "level",
    "data.intercept": "intercept",
    "data.standardize": "standardize",
    "data.family": "family",
}


class _Estimator(Vocabulary):
    def setting(self, key: str) -> str:
        return PARAMETERS.get(key, key)

    def choice(self, key: str, value: str) -> str:
        if (key, value) == ("data.transform", "log"):
            return "log_target=True"
        if key in PARAMETERS:
            return f"{PARAMETERS[key]}={value!r}"
        return f"data={{{key.removeprefix('data.')!r}: {value!r}}}"

    def with_curves(self) -> str:
        return "effects='auto'"

    def table(self, name: str) -> str:
        return f"{name}_"


ESTIMATOR = _Estimator()
