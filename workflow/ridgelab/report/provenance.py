"""What a run was: its resolved config, the data's hash and the packages' versions."""

import json
from typing import Any

import yaml

from ridgelab.engine.atomic import SIGNATURE


def spelt(config: dict[str, Any]) -> str:
    """Write a config as YAML, in its own order."""
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False, default_flow_style=None)


def files(about: dict[str, Any], step_keys: dict[str, str]) -> dict[str, str]:
    """Return the text of provenance.json and of resolved_config.yaml."""
    described = {"creator": SIGNATURE, **about, "keys": step_keys}
    return {
        "provenance": json.dumps(described, indent=2, ensure_ascii=False),
        "resolved_config": f"# {SIGNATURE}. --configfile repeats it.\n{spelt(about['config'])}",
    }
