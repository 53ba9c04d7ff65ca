"""The families: what a target is, and how a prediction's error is measured. Each is one file."""

from pathlib import Path

NAMES = sorted(
    file.stem
    for file in Path(__file__).parent.glob("*.py")
    if file.stem not in ("__init__", "family", "registry")
)
"""The config is checked against these, without importing any numerics."""

DEFAULT = "gaussian"
"""The family of a target of numbers, of synthetic data, and of a model that names none."""

TWO_CLASSES = "binomial"
"""The family of a target of two texts."""

AMOUNTS = "gamma"
"""The family that has the shape of a logarithm's fit, and models the mean itself."""

SEVERAL_CLASSES = "multinomial"
"""The family of a target of three texts or more."""

ROBUST = "huber"
"""The family that a few wild targets do not spoil."""
