"""The Snakefile's view of a study."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from snakemake.io import ancient
from snakemake.logging import logger

from ridgelab.config.validate import resolve
from ridgelab.errors import InputError
from ridgelab.planning import housekeeping, internals
from ridgelab.planning.console import Console, show_refusals
from ridgelab.planning.execution import REFUSAL, load
from ridgelab.planning.jobs import Jobs
from ridgelab.planning.products import Products
from ridgelab.planning.steps import Product, Step


class Study:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self.workflow, self._published = workflow, False
        try:
            self.jobs = Jobs(resolve(config))
            self.products = Products(self.jobs)
            if workflow.is_main_process:
                housekeeping.refuse_to_overwrite(self.products)
        except (InputError, OSError) as error:
            sys.exit(f"{REFUSAL}{error}")

    def target(self, products: list[Product]) -> list[str]:
        """Every target includes the record, so that any edit leads to a sweep."""
        return [path for product in (*products, self.products.record) for path in product.makes]

    def inputs(self, step: Step) -> Callable[[Any], Any]:
        """Return a step's input function. Inputs are `ancient` because keys, not times, decide."""
        paths = step.needs
        if isinstance(step, Product):
            # Waiting for the data to be accepted keeps the last good results if it is refused.
            paths.append(str(self.jobs.design))
            # Snakemake fails if a file vanishes while it prepares a job, so the sweep goes first.
            if step is not self.products.record and not step.marker.exists():
                paths.append(str(self.products.record.marker))

        def needs(_: Any) -> Any:
            internals.keep_group_in_one_process(self.workflow, "cells")
            internals.drop_unreachable_rate_limit(self.workflow)
            if isinstance(step, Product) and not step.marker.exists():
                internals.force_if_named(self.workflow, step.makes)
            # Snakemake checks no job below a forced one, unless a plain input leads to it.
            forcing = self.workflow.dag_settings and self.workflow.dag_settings.forcerun
            return paths if forcing else ancient(paths)

        return needs

    def publish(self, name: str) -> None:
        """Make a product. The record, which any edit outdates, first removes outdated outputs."""
        if name == self.products.record.name:
            housekeeping.sweep(self.products)
        self.products.named[name].run()
        self._published = True

    def prune(self) -> None:
        print(housekeeping.prune(self.products))

    def start(self) -> None:
        if not self.workflow.output_settings.verbose:
            Console().attach(logger)

    def succeed(self) -> None:
        if self._published:
            made = [product for product in self.products.all if product.marker.exists()]
            files = {name: path for product in made for name, path in product.outputs.items()}
            design = load("storage.dataset:read_design")(self.jobs.design)
            print(load("report.summary:summarise")(self.products.results, files, design.warnings))

    def fail(self) -> None:
        show_refusals()
