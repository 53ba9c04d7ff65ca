"""The tables, figures and report of a study, and what each is made from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ridgelab import __version__
from ridgelab.figures.catalogue import FIGURES, featured_cells
from ridgelab.planning.fingerprint import LIBRARIES, digest, version
from ridgelab.planning.jobs import Jobs
from ridgelab.planning.steps import Inputs, Product
from ridgelab.storage.names import cell_name

FINDINGS_READ = ["lambda_choices", "descent", "roundoff", "dynamics", "demonstration"]
REPORT_READS = ["diagnosis", "data_notes", "lambda_choices", "ridge_fits", "model", "model_scores"]
REPORT_READS += ["descent", "roundoff", "objective", "atlas", "replicates", "recommendation"]
REPORT_READS += ["solvers", "findings"]


class Products:
    def __init__(self, jobs: Jobs) -> None:
        self.jobs, self.results = jobs, jobs.data.results
        self.named: dict[str, Product] = {}
        self.maker: dict[str, Product] = {}
        source = jobs.data.source
        self.provenance = {
            "ridgelab": __version__,
            "data_hash": source.sha256 if source else digest(jobs.data.settings),
            "versions": {name: version(name) for name in ["snakemake", *LIBRARIES]},
        }
        self.ridge = self._ridge_tables()
        self.descent = self._descent_tables()
        self.tables = [*self.ridge, *self.descent, *self._analysis_tables()]
        self.figures = self._figures()
        described: dict[str, Any] = {
            "config": jobs.config.model_dump(by_alias=True, exclude={"results"})
        }
        described |= self.provenance
        self.report = self._product(
            "report",
            "report.page:render",
            "report.page:publish",
            {"report": self.results / "report.html"},
            settings={"about": described},
            reads=[*REPORT_READS, *(name for figure in self.figures for name in figure.outputs)],
        )
        self.record = self._product(
            "record",
            "report.record:render",
            "report.record:publish",
            {name: self.results / name for name in ("provenance.json", "resolved_config.yaml")},
            settings={"about": described, "keys": {p.name: p.key for p in self.all}},
        )

    @property
    def all(self) -> list[Product]:
        return list(self.named.values())

    def figure_files(self, name: str) -> dict[str, Path]:
        """Return a figure's two pictures, and the file with its caption and its cells' numbers."""
        pictures = [self.results / "figures" / f"{name}.{kind}" for kind in ("png", "svg")]
        words = self.results / "cache" / "captions" / f"{name}.json"
        return {path.name: path for path in (*pictures, words)}

    def _ridge_tables(self) -> list[Product]:
        jobs, config = self.jobs, self.jobs.config
        chosen = {"spectrum": jobs.spectrum, "design": jobs.design, "path": jobs.path["path"]}
        select = {"criterion": config.ridge.select}
        scaled = select | {"standardize": config.data.standardize}
        diagnosis = "diagnosis features spectrum variance_proportions data_notes"
        path = "lambda_choices lambda_path ridge_trace filter_factors"
        fits = jobs.with_rows | {"fits": jobs.fit.paths}
        return [
            self._tables(
                "diagnosis:aggregate", diagnosis, chosen, scaled | {"split": config.data.split}
            ),
            self._tables("path:aggregate", path, chosen, scaled),
            self._tables("fits:aggregate", "ridge_fits coefficients", fits),
            self._tables(
                "model:aggregate", "model model_scores", chosen, select | {"dialect": jobs.dialect}
            ),
        ]

    def _descent_tables(self) -> list[Product]:
        jobs = self.jobs
        cells = {
            "fixed_epochs": jobs.fixed_epochs.paths,
            "fixed_tolerance": jobs.fixed_tolerance.paths,
        }
        return [self._tables("descent:grid", "descent", jobs.with_rows | jobs.posed | cells)]

    def _analysis_tables(self) -> list[Product]:
        jobs, descent = self.jobs, self.jobs.config.descent
        replay = jobs.with_rows | jobs.posed
        demonstrated, views = featured_cells(descent.alphas, descent.betas)
        shown = sorted({pair for pairs in views.values() for pair in pairs})
        roundoff = {"exact": jobs.roundoff_exact.paths, "float64": jobs.roundoff_float64.paths}
        return [
            self._tables("descent:roundoff", "roundoff", jobs.posed | roundoff),
            self._tables(
                "histories:demonstration",
                "demonstration demonstration_weights",
                replay | {"cell": jobs.fixed_tolerance[cell_name(*demonstrated)]},
            ),
            self._tables(
                "histories:shown",
                "histories",
                replay | {"cells": [jobs.fixed_epochs[cell_name(*pair)] for pair in shown]},
                {"views": {view: [shown.index(p) for p in pairs] for view, pairs in views.items()}},
            ),
            self._tables("dynamics:objective", "objective", jobs.posed, {"limits": jobs.limits(1)}),
            self._tables(
                "dynamics:aggregate", "dynamics", replay | {"cells": jobs.fixed_tolerance.paths}
            ),
            self._tables("counts:atlas", "atlas", {"tiles": jobs.atlas.paths}),
            self._tables("counts:resonance", "resonance", {"sweeps": jobs.resonance.paths}),
            self._tables("counts:replicates", "replicates", {"cells": jobs.replicate_cell.paths}),
            self._tables("counts:solvers", "solvers", {"outcomes": jobs.solvers["solvers"]}),
            self._tables(
                "replicate_fits:aggregate",
                "replicate_lambdas replicate_coefficients",
                {"batches": jobs.replicate_fit.paths, "design": jobs.design},
            ),
            self._tables(
                "recommendation:aggregate",
                "recommendation cell_summary",
                reads=["descent", "replicates", "atlas"],
            ),
            self._tables("findings:aggregate", "findings", reads=FINDINGS_READ),
        ]

    def _figures(self) -> list[Product]:
        jobs = self.jobs
        available = {
            None: True,
            "truth": jobs.config.data.path is None,
            "roundoff": jobs.roundoff_exact.members,
            "atlas": jobs.atlas.members,
            "resonance": jobs.resonance.members,
            "replicates": jobs.replicate_cell.members,
        }
        return [
            self._product(
                f"figure_{name}",
                f"figures.{entry.function}",
                "figures.publish:publish",
                self.figure_files(name),
                reads=entry.tables.split(),
            )
            for name, entry in FIGURES.items()
            if available[entry.needs]
        ]

    def _tables(
        self,
        function: str,
        names: str,
        inputs: Inputs | None = None,
        settings: Mapping[str, Any] | None = None,
        reads: Iterable[str] = (),
    ) -> Product:
        outputs = {name: self.results / "tables" / f"{name}.parquet" for name in names.split()}
        name, publisher = f"{next(iter(outputs))}_table", "tables.publish:publish"
        return self._product(
            name, f"tables.{function}", publisher, outputs, inputs, settings, reads
        )

    def _product(
        self,
        name: str,
        function: str,
        publisher: str,
        outputs: dict[str, Path],
        inputs: Inputs | None = None,
        settings: Mapping[str, Any] | None = None,
        reads: Iterable[str] = (),
    ) -> Product:
        product = Product(
            self.results,
            name,
            function,
            inputs or {},
            settings or {},
            publisher=publisher,
            outputs=outputs,
            reads={output: self.maker[output] for output in reads},
            provenance=self.provenance,
        )
        self.named[name] = product
        self.maker |= dict.fromkeys(outputs, product)
        return product
