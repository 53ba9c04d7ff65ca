"""The `ridgelab` command."""

from ridgelab.cli.commands import main

__all__ = ["main"]
