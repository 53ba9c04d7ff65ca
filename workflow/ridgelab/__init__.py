"""How ill-conditioned is a regression, which ridge penalty is right, and how should descent step?

The names in `__all__` are the public Python API; docs/python.md describes them. They load on first
use, because Snakemake imports this package whenever it plans a run.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ridgelab.errors import InputError

if TYPE_CHECKING:
    from ridgelab.api.descent import atlas, descend, load_history
    from ridgelab.api.estimators import RidgeClassifier, RidgeRegressor
    from ridgelab.api.functions import choose_lambda, diagnose
    from ridgelab.api.model import load_model

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "RidgeClassifier",
    "RidgeRegressor",
    "atlas",
    "choose_lambda",
    "descend",
    "diagnose",
    "load_history",
    "load_model",
]
_MODULES = {
    "RidgeClassifier": "estimators",
    "RidgeRegressor": "estimators",
    "atlas": "descent",
    "choose_lambda": "functions",
    "descend": "descent",
    "diagnose": "functions",
    "load_history": "descent",
    "load_model": "model",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ridgelab' has no attribute {name!r}")
    module = import_module(f"ridgelab.api.{_MODULES[name]}")
    return getattr(module, name)
