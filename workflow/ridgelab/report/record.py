"""The record of a run: its resolved config, the data's hash and the packages' versions."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml

from ridgelab.storage.atomic import SIGNATURE, write_text


def render(about: dict[str, Any], keys: dict[str, str]) -> dict[str, str]:
    config = yaml.safe_dump(
        about["config"], allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    return {
        "provenance.json": json.dumps(
            {"creator": SIGNATURE, **about, "keys": keys}, indent=2, ensure_ascii=False
        ),
        "resolved_config.yaml": f"# {SIGNATURE}. --configfile repeats the run.\n{config}",
    }


def publish(
    write: Callable[..., dict[str, str]],
    arguments: dict[str, Any],
    _: Mapping[str, Path],
    outputs: Mapping[str, Path],
    __: Mapping[str, Any],
) -> None:
    for name, text in write(**arguments).items():
        write_text(outputs[name], text)
