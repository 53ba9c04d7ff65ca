"""What `descend` and `atlas` take from the config that checked their arguments."""

from dataclasses import replace

from ridgelab.config.schema import Config
from ridgelab.descent.method import Method
from ridgelab.engine.conversion import as_type
from ridgelab.numerics.descent.problem import RunSettings
from ridgelab.planning import derived, methods


def method_of(config: Config) -> Method:
    """Return the config's direction and search."""
    return as_type(Method)(methods.method(config))


def settings_of(config: Config, tolerance: float | None) -> RunSettings:
    """Return the config's limits, with a tolerance that may be 0, or None for a relative one."""
    settings = RunSettings(**derived.terms(config))
    if tolerance is None:
        return replace(settings, relative=True)
    return replace(settings, tolerance=float(tolerance))
