"""The cached jobs of a study: what each reads, and the settings that it depends on."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ridgelab.config.schema import RELATIVE_TOLERANCE, Config, Dialect
from ridgelab.config.values import Range
from ridgelab.planning.fingerprint import digest
from ridgelab.planning.steps import Fan, Single
from ridgelab.storage.names import cell_name
from ridgelab.storage.source import identify

ATLAS_TILE = 12
"""Columns of β in one tile."""
SEED_BATCH = 25
MAP_WORK, REPLICATE_WORK = 5_000_000, 25_000_000
"""Epochs times components that one run may spend if its cap is `auto`."""


def _cells(alphas: Iterable[float], betas: list[float]) -> dict[str, dict[str, float]]:
    return {cell_name(a, b): {"alpha": a, "beta": b} for a in alphas for b in betas}


class Jobs:
    def __init__(self, config: Config) -> None:
        self.config, results = config, Path(config.results).expanduser()
        self._single, self._fan = partial(Single, results), partial(Fan, results)
        self._plan_data()
        self._plan_ridge()
        self._plan_descent()
        self._plan_maps()
        self._plan_replicates()

    @property
    def steps(self) -> list[Single | Fan]:
        return [step for step in vars(self).values() if isinstance(step, Single | Fan)]

    def _plan_data(self) -> None:
        data, files = self.config.data, ("rows", "layout", "design")
        self.dialect = data.model_dump(include=set(Dialect.model_fields))
        split = data.model_dump(include={"test_fraction", "folds"})
        if data.path is None:
            self.drawing = split | {"recipe": data.synthetic.model_dump()}
            self.data = self._single("data", "jobs.synthetic:run", {}, self.drawing, files)
        else:
            roles = {"target", "drop", "categorical", "weights", "split", "split_column"}
            settings = {
                "dialect": self.dialect,
                "roles": data.model_dump(include=roles),
                "partition": split | data.model_dump(include={"split", "split_seed", "train_flag"}),
            }
            source = identify(Path(data.path).expanduser())
            self.drawing = {"max_rows": self.config.replicates.max_rows}
            self.data = self._single("data", "jobs.table:run", {}, settings, files, source)
        self.decomposition = self._single(
            "decomposition",
            "jobs.decomposition:run",
            {"data": self.data.paths},
            data.model_dump(include={"intercept", "standardize"}),
            ("spectrum", "folds"),
        )
        self.spectrum, self.design = self.decomposition["spectrum"], self.data["design"]
        self.with_rows: dict[str, Any] = {"data": self.data.paths, "spectrum": self.spectrum}

    def _plan_ridge(self) -> None:
        ridge, data = self.config.ridge, self.config.data
        self.fit = self._fan(
            "fit",
            "jobs.fit:run",
            {"spectrum": self.spectrum, "design": self.design},
            members={repr(lam): {"lam": lam} for lam in ridge.lambdas},
        )
        self.path = self._single(
            "path",
            "jobs.path:run",
            self.with_rows | {"folds": self.decomposition["folds"]},
            {"grid": ridge.grid, "standardize": data.standardize, "ordered": data.split == "time"},
            ("path",),
        )

    def _plan_descent(self) -> None:
        descent, roundoff = self.config.descent, self.config.roundoff
        inputs, settings = {"spectrum": self.spectrum}, dict[str, Any](lam=descent.lam)
        function = "jobs.problem:at_lambda"
        if descent.lam == "selected":
            function, settings = "jobs.problem:at_selected", {"criterion": self.config.ridge.select}
            inputs["path"] = self.path["path"]
        self.problem = self._single("problem", function, inputs, settings, ("problem",))
        self.posed: dict[str, Any] = {"problem": self.problem["problem"]}

        grid, row = _cells(descent.alphas, descent.betas), _cells(roundoff.alphas, descent.betas)
        fixed = self.limits(descent.epochs) | {"tolerance": 0.0, "relative": False}
        self.fixed_epochs = self._descend("fixed_epochs", descent.arithmetic, fixed, grid)
        limits = self.limits(descent.max_epochs)
        self.fixed_tolerance = self._descend("fixed_tolerance", descent.arithmetic, limits, grid)
        limits, bounded = self.limits(roundoff.max_epochs), roundoff.max_epochs == "auto"
        self.roundoff_exact = self._descend("roundoff_exact", "exact", limits, row)
        self.roundoff_float64 = self._descend("roundoff_float64", "float64", limits, row, bounded)

        solvers = self.config.solvers
        settings = {
            "limits": self.limits(solvers.max_epochs),
            **solvers.model_dump(exclude={"max_epochs"}),
        }
        self.solvers = self._single(
            "solvers", "jobs.solvers:run", self.posed, settings, ("solvers",)
        )

    def _plan_maps(self) -> None:
        atlas, resonance = self.config.atlas, self.config.resonance
        alphas, betas = (
            Range(start=start, stop=stop, num=atlas.points).values() if atlas.points else []
            for start, stop in (atlas.alpha_range, atlas.beta_range)
        )
        tiles = [betas[start : start + ATLAS_TILE] for start in range(0, len(betas), ATLAS_TILE)]
        budget = self._budget(atlas.max_epochs, MAP_WORK)
        self.atlas = self._fan(
            "atlas",
            "jobs.atlas:run",
            self.posed,
            budget | {"alphas": alphas},
            {f"{tile[0]!r}_{digest(tile)}": {"betas": tile} for tile in tiles},
        )
        swept = self.config.descent.betas if resonance.phases and resonance.alphas else []
        self.resonance = self._fan(
            "resonance",
            "jobs.resonance:run",
            self.posed,
            budget | resonance.model_dump(),
            {repr(beta): {"beta": beta} for beta in swept},
        )

    def _plan_replicates(self) -> None:
        replicates, data = self.config.replicates, self.config.data
        seeds = list(range(replicates.seeds))
        groups = [seeds[start : start + SEED_BATCH] for start in range(0, len(seeds), SEED_BATCH)]
        batches = {f"{group[0]}-{group[-1]}": {"seeds": group} for group in groups}
        drawing = {"drawing": self.drawing | {"standardize": data.standardize}}
        self.replicate_fit = self._fan(
            "replicate_fit",
            "jobs.replicate_fit:run",
            self.with_rows,
            drawing | {"ordered": data.split == "time", "criterion": self.config.ridge.select},
            batches,
        )
        self.replicate_problem = self._fan(
            "replicate_problem",
            "jobs.replicate_problem:run",
            self.with_rows | self.posed,
            drawing,
            batches,
        )
        self.replicate_cell = self._fan(
            "replicate_cell",
            "jobs.replicate_cell:run",
            {"problems": self.replicate_problem.paths},
            self._budget(replicates.max_epochs, REPLICATE_WORK),
            self.fixed_tolerance.members if seeds else {},
        )

    def _descend(
        self, name: str, arithmetic: str, limits: Any, cells: Any, bounded: bool = False
    ) -> Fan:
        if arithmetic == "exact":
            return self._fan(name, "jobs.exact_cell:run", self.posed, {"limits": limits}, cells)
        settings = {"limits": limits, "bounded": bounded}
        return self._fan(
            name, "jobs.float64_cell:run", self.with_rows | self.posed, settings, cells
        )

    def limits(self, cap: int | str) -> dict[str, Any]:
        descent = self.config.descent
        return {
            "initial_step": descent.initial_step,
            "min_step": descent.min_step,
            "max_epochs": descent.max_epochs if cap == "auto" else cap,
            "tolerance": RELATIVE_TOLERANCE if descent.tolerance == "auto" else descent.tolerance,
            "relative": descent.tolerance == "auto",
        }

    def _budget(self, cap: int | str, work: int) -> dict[str, Any]:
        return {"limits": self.limits(cap), "work": work if cap == "auto" else None}
