"""The Snakefile's view of a study."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from snakemake.logging import logger

from ridgelab.config.validate import resolve
from ridgelab.errors import InputError
from ridgelab.planning import housekeeping
from ridgelab.planning.console import Console, show_refusals
from ridgelab.planning.execution import REFUSAL, load
from ridgelab.planning.jobs import Jobs
from ridgelab.planning.products import Products
from ridgelab.planning.steps import Product


class Study:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self.workflow = workflow
        try:
            self.jobs = Jobs(resolve(config))
            self.products = Products(self.jobs)
            housekeeping.refuse_to_overwrite(self.products)
        except (InputError, OSError) as error:
            sys.exit(f"{REFUSAL}{error}")
        if workflow.is_main_process and workflow.dag_settings:
            self._insist_on_freshness(workflow.dag_settings)

    def target(self, products: list[Product]) -> list[str]:
        return [path for product in (*products, self.products.record) for path in product.makes]

    def prune(self) -> None:
        print(housekeeping.prune(self.products))

    def start(self) -> None:
        if not self.workflow.output_settings.verbose:
            Console().attach(logger)

    def succeed(self) -> None:
        if (
            not self.products.record.marker.exists()
            or "prune" in self.workflow.dag_settings.targets
        ):
            return
        housekeeping.sweep(self.products)
        made = [product for product in self.products.all if product.marker.exists()]
        files = {name: path for product in made for name, path in product.outputs.items()}
        print(load("report.summary:summarise")(self.products.results, files))

    def fail(self) -> None:
        # If the data was refused, the last good results stay, together with their own record.
        if self.products.record.marker.exists():
            housekeeping.sweep(self.products)
        show_refusals()

    def _insist_on_freshness(self, settings: Any) -> None:
        """Close the two gaps that markers leave.

        A file asked for by name would pass for current because it exists. And a partial target
        with nothing to do would never reach the sweep that removes outdated files.
        """
        outdated = {str(path) for path in housekeeping.outdated(self.products)}
        if outdated and "prune" not in settings.targets:
            record = self.products.record
            asked = {os.path.abspath(target) for target in settings.targets}
            stale = {path for path in outdated if os.path.abspath(path) in asked}
            settings.forcerun = {*settings.forcerun, *stale, record.name}
