"""The manual, followed as it is written: every block runs, or is listed here with a reason."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.cli import get_argument_parser, parse_config

from helpers import BIN, ROOT, TINY, merged
from manual import PAGES, anchors_of, links_of, prose_of, spans_of, steps_of, text_of
from ridgelab.cli import commands
from ridgelab.config.schema import Config
from ridgelab.config.validate import keys_of, resolve, with_points
from ridgelab.errors import InputError
from ridgelab.workflow import snakemake_patches

SEARCH_TUTORIAL = "docs/tutorials/search.md"
"""tests/workflow/test_search_tutorial.py follows this page, and checks its figures."""

BY_CI = ".ci/run runs it"
BY_CLUSTER = "tests/workflow/test_cluster.py submits with this profile"
BY_COMPOSING = "tests/workflow/test_composing.py reads this block, and runs it"
BY_PACKAGING = "tests/workflow/test_packaging.py installs the package, and runs the whole study"
ON_PATH = "the reader below has that environment on its PATH"
BY_CONDA = "tests/workflow/test_environments.py builds that environment, and runs the article"
BY_NAME = "tests/workflow/test_by_name.py does this"
BENCHMARK = "no test runs it, since it installs other tools and is long"
FORMULA = "it is a formula"

EXCUSED = {
    "README.md": {
        "make study": BY_PACKAGING,
        "make test": BY_CI,
        "make setup && source .venv/bin/activate": ON_PATH,
        "snakemake --cores 8 article": BY_CONDA,
        "snakemake --cores 8": BY_PACKAGING,
    },
    "docs/architecture.md": {
        "import pandas as pd": BY_COMPOSING,
        "rule cheapest_table:": BY_COMPOSING,
    },
    "docs/composing.md": {'configfile: "my.yaml"': BY_COMPOSING},
    "docs/method.md": {
        "w*(λ) = Σ σᵢ / (σᵢ² + λ) · (uᵢᵀy) · vᵢ": FORMULA,
        "t ≤ 2(1 − α) · gᵀg / gᵀHg": FORMULA,
    },
    "docs/performance.md": {
        "make benchmark": BENCHMARK,
        "make benchmark PARTS=kernels": BENCHMARK,
        "bash tests/slurm.sh snakemake --profile profiles/slurm": BY_CLUSTER,
    },
    "docs/running.md": {
        "make setup": "it is the first part of `make test`",
        "source .venv/bin/activate": ON_PATH,
        "pip install .": BY_PACKAGING,
        "pip install '.[cluster]'": "`make setup` installs the packages of this extra",
        "conda env create --file envs/environment.yaml": BY_CONDA,
        "conda run --name ridgelab snakemake --cores 8": BY_CONDA,
        "ridgelab run --profile profiles/slurm": BY_CLUSTER,
        "ridgelab run --profile profiles/cluster-generic": BY_CLUSTER,
    },
    "docs/tables.md": {
        "SELECT alpha, beta, epochs, list_max(steps)": BY_NAME,
    },
    "docs/tutorials/cluster.md": {
        "ridgelab run orders --target sales model --results on_cluster --profile profiles/slurm": (
            BY_CLUSTER
        ),
    },
}
"""The first line of each step that is not taken here, by page, with the reason."""

SMALL_GRID = {
    "data": {"synthetic": TINY["data"]["synthetic"]},
    "descent": {"alphas": [0.4], "betas": [0.6], "epochs": 100, "max_epochs": 2000},
}
"""A config.yaml for the pages on descent, whose commands then run one cell in place of 81."""

ON_DESCENT = ("docs/problems.md", "docs/python.md", "docs/searches.md")


def steps_to_follow(page):
    """Return a page's steps, less its diagrams and those that are excused."""
    excused = EXCUSED.get(page, {})
    steps = [step for step in steps_of(page) if step.language != "mermaid"]
    return [step for step in steps if step.title not in excused]


def write_tables(folder):
    """Write the files that the pages take for the reader's own."""
    random = np.random.default_rng(0)
    rows = 120
    x = random.uniform(1, 9, rows).round(2)
    group = random.integers(12, size=rows)
    y = (50 - 2 * x + group + random.normal(size=rows)).round(2)
    years = random.uniform(0.5, 3, rows).round(1)
    age = random.integers(20, 70, rows)

    sales = pd.DataFrame({"price": x, "shop": [f"shop {n}" for n in group], "revenue": y})
    sales["day"] = pd.date_range("2024-01-01", periods=rows)
    status = np.where(x + random.normal(scale=2, size=rows) > 5, "churned", "active")
    claims = random.poisson(years * x / 4)
    answered_age = np.where(group == 0, 99, age)
    tables = {
        "sales.csv": sales,
        "next_month.csv": sales.drop(columns="revenue").head(),
        "last_month.csv": sales.assign(revenue=y + random.normal(size=rows).round(2))[::2],
        "orders/1.csv": sales[:60],
        "orders/2.csv": sales[60:],
        "customers.csv": pd.DataFrame({"fee": x, "age": age, "status": status}),
        "claims.csv": pd.DataFrame({"risk": x, "years": years, "claims": claims}),
        "survey.csv": pd.DataFrame({"age": answered_age, "district": group % 4, "income": y}),
    }
    for name, table in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
        table.to_csv(folder / name, index=False)


def save_files(page, folder):
    """Write the checkout's examples, and each block that a page says to save."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for step in steps_of(page):
        if step.file:
            (folder / step.file).write_text(step.text, encoding="utf-8")


class Reader:
    """Does what a page says, in one folder and one session of Python."""

    def __init__(self, folder):
        self.folder = folder
        self.names = {}
        self.output = ""
        self.files_seen = set()

    def follow(self, steps):
        """Take some steps. A command must fail exactly if the page shows it being refused."""
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if step.file:
                (self.folder / step.file).write_text(step.text, encoding="utf-8")
            elif step.language == "shell":
                is_refused = following is not None and following.text.startswith("ridgelab: ")
                self.type(step.text, is_refused)
            elif step.language == "python":
                exec(compile(step.text, "<the manual>", "exec"), self.names)
            elif step.language == "text":
                self.compare(step.text)

    def type(self, command, is_refused):
        """Run a command in a shell, and keep what it prints."""
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.output = done.stdout + done.stderr
        assert (done.returncode != 0) == is_refused, f"{command}\n{self.output}"
        assert "Traceback" not in self.output, self.output
        # A later command may remove what this one made.
        self.files_seen.update(self.folder.rglob("*"))

    def compare(self, shown):
        """Check that the last command printed each of some lines, however it spaced them."""
        printed = " ".join(self.output.split())
        for line in shown.splitlines():
            assert f" {' '.join(line.split())} " in f" {printed} ", f"{line}\n{self.output}"


def has_code_to_run(page):
    """Say whether a page has commands or Python that no other test takes."""
    languages = {step.language for step in steps_to_follow(page)}
    return page != SEARCH_TUTORIAL and bool(languages & {"shell", "python"})


def check_the_ranking(page, folder):
    """Compare the ranking in the tutorial on methods with the table that it made."""
    rows = re.findall(r"^\| `(\w+)` \| (\d.*) \| (\w+) \|$", text_of(page), re.MULTILINE)
    ranking = pd.read_parquet(folder / "results/tables/suite_ranking.parquet")
    methods, figures, verdicts = zip(*rows, strict=True)
    assert (methods, verdicts) == (tuple(ranking.method), tuple(ranking.verdict))
    shown = np.array([each.split(" | ") for each in figures], dtype=float)
    np.testing.assert_allclose(ranking[["solved", "ratio", "lower", "upper"]], shown, rtol=0.1)
    for span in spans_of(page):
        assert not span.endswith((".pdf", ".tex")) or (folder / "results" / span).exists()


def check_the_forecast(page, folder):
    """Compare the first tutorial's table of predictions with the file that it made."""
    rows = re.findall(r"^\| (\d) \| (\S+) \| (\S+) \| (\S+) \|$", text_of(page), re.MULTILINE)
    forecast = pd.read_csv(folder / "forecast.csv")[["row", "prediction", "lower", "upper"]]
    np.testing.assert_allclose(forecast, np.array(rows, dtype=float), atol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if has_code_to_run(page)])
def test_a_page_can_be_followed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "tutorials" not in page:  # which start from an empty folder
        write_tables(tmp_path)
        shutil.copytree(ROOT / "examples", tmp_path / "examples")
    if page in ON_DESCENT:
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(SMALL_GRID))

    reader = Reader(tmp_path)
    reader.follow(steps_to_follow(page))

    # Only an edit makes results/earlier, which tests/workflow/test_earlier.py follows.
    in_results = filter(re.compile(r"results/(?!earlier)\w").match, spans_of(page))
    promised = {tmp_path / span for span in in_results}
    assert promised <= reader.files_seen
    if page == "docs/tutorials/table.md":
        check_the_forecast(page, tmp_path)
    if page == "docs/tutorials/method.md":
        check_the_ranking(page, tmp_path)


def test_every_block_is_of_a_kind_that_is_checked():
    for page in PAGES:
        assert "```" not in prose_of(page), page
        steps = steps_to_follow(page)
        for index, step in enumerate(steps):
            assert step.file or step.language in ("shell", "python", "yaml", "text"), (page, step)
            if step.language == "text":
                earlier = [other.language for other in steps[:index]]
                assert "shell" in earlier, f"{page}: no command prints {step.title}"
            if step.file and step.file != "config.yaml":
                later = "".join(other.text for other in steps[index + 1 :])
                assert step.file in later, f"{page} never uses {step.file}"


def test_the_search_tutorial_has_only_the_steps_that_its_own_test_takes():
    for step in steps_of(SEARCH_TUTORIAL):
        assert step.file or step.text.startswith("ridgelab "), step


def test_every_excuse_is_for_exactly_one_step():
    for page, excused in EXCUSED.items():
        titles = [step.title for step in steps_of(page)]
        for title in excused:
            assert titles.count(title) == 1, (page, title)


def test_every_yaml_block_is_a_valid_config(tmp_path, monkeypatch):
    for number, page in enumerate(PAGES):
        blocks = [step.text for step in steps_of(page) if step.language == "yaml"]
        if blocks:
            folder = tmp_path / str(number)
            save_files(page, folder)
            monkeypatch.chdir(folder)
        for block in blocks:
            with_points(resolve(yaml.safe_load(block)))


@cache
def snakemake_parser():
    """Return the parser of Snakemake's command line, which is slow to build."""
    return get_argument_parser()


def studies_in(page):
    """Return a page's commands `fit` and `run`. Options that stand alone are added to a `fit`."""
    lines = [step.text for step in steps_of(page) if step.language == "shell"]
    for span in spans_of(page):
        if re.match(r"--[\w-]+ \S", span):
            lines.append(f"ridgelab fit sales.csv --target revenue {span}")
        else:
            lines.append(span.replace("TABLE", "sales.csv"))
    return [line for line in lines if re.match(r"ridgelab (fit|run) ", line)]


def test_every_study_that_is_quoted_has_valid_options(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(os, "execv", lambda _, words: started.append(words[3:]))
    monkeypatch.setattr(
        snakemake_patches, "run_snakemake", lambda words, quietly: started.append(words)
    )
    for number, page in enumerate(PAGES):
        folder = tmp_path / str(number)
        save_files(page, folder)
        (folder / "orders").mkdir()
        monkeypatch.chdir(folder)
        for line in studies_in(page):
            monkeypatch.setattr(sys, "argv", shlex.split(line))
            commands.main()
            arguments = snakemake_parser().parse_args(started.pop())
            keys = parse_config(arguments.config)
            if "--exposure" in line:  # which the page offers for this family
                keys = merged(keys, {"data": {"family": "poisson"}})
            try:
                resolve(keys)
            except InputError as error:
                pytest.fail(f"{page}: {line}: {error}")


def test_every_key_that_is_named_exists():
    known = dict(keys_of(Config))
    sections = "|".join(name for name in known if "." not in name)
    for page in set(PAGES) - {"docs/architecture.md"}:  # whose dotted names are modules
        for span in spans_of(page):
            key = re.match(rf"({sections})\.[a-z_.]+", span)
            if key and not span.endswith((".yaml", ".csv", ".parquet")):
                assert key[0] in known, (page, span)


def test_every_make_target_that_is_named_exists():
    targets = re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE)
    for page in PAGES:
        for line in [*spans_of(page), *(step.text for step in steps_of(page))]:
            if line.startswith("make "):
                assert line.split()[1] in targets, (page, line)


def test_every_link_leads_somewhere_and_every_page_and_picture_is_linked():
    linked = {"README.md"}
    for page in PAGES:
        for link in links_of(page):
            path, _, anchor = link.partition("#")
            target = os.path.normpath(ROOT.joinpath(page).parent / path) if path else ROOT / page
            target = os.path.relpath(target, ROOT)
            assert (ROOT / target).exists(), (page, link)
            assert not anchor or anchor in anchors_of(target), (page, link)
            linked.add(target)
    pictures = [os.path.relpath(path, ROOT) for path in ROOT.glob("docs/img/*")]
    assert {*PAGES, *pictures} <= linked
