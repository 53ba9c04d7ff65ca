"""The record of a run: its resolved config, the data's hash and the packages' versions."""

import json
from collections.abc import Callable
from typing import Any

import yaml

from ridgelab.storage.atomic import SIGNATURE, write_text
from ridgelab.storage.publication import Publication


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


def publish(write: Callable[..., dict[str, str]], job: Publication) -> None:
    for name, text in write(**job.arguments).items():
        write_text(job.outputs[name], text)
