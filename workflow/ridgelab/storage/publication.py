"""What a publisher is asked to write."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Publication:
    """`arguments` go to the product's function, and `reads` are other products' files, by name."""

    arguments: Mapping[str, Any]
    reads: Mapping[str, Path]
    outputs: Mapping[str, Path]
    provenance: Mapping[str, Any]
