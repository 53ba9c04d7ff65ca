PYTHON ?= python3
CORES ?= 8
BIN := .venv/bin
READY := .venv/.ready
TOOLS := .venv/.tools
INSTALL := $(BIN)/python -m pip install --quiet --no-deps --no-compile
# Unlike pip, this uses every core and skips what never runs. Without it, every start would compile
# pandas and Snakemake anew where PYTHONDONTWRITEBYTECODE is set, as in many containers.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 -x '/(tests|plotly)/' .venv/lib workflow
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: study test test-slow check docs benchmark setup pins

study: $(READY)
	$(BIN)/snakemake --cores $(CORES)

test: $(TOOLS)
	$(PYTEST) $(TESTS)

# The cluster, the browser, other environments, and most tests that take a second.
test-slow: $(TOOLS)
	$(PYTEST) -m slow $(TESTS)

check: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/mypy
	$(BIN)/snakemake --lint

# config.yaml comes from the schema.
docs: $(READY)
	$(BIN)/python -m ridgelab.config.document

benchmark: $(READY)
	$(INSTALL) --requirement envs/peers.txt
	-$(COMPILE)
	$(BIN)/python benchmarks/run.py $(PARTS)

setup: $(READY)

$(READY): envs/requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ridgelab needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --requirement envs/requirements.txt
	$(INSTALL) --no-build-isolation --editable .
	-$(COMPILE)
	touch $@

$(TOOLS): $(READY) envs/dev.txt
	$(INSTALL) --requirement envs/dev.txt
	-$(COMPILE)
	touch $@

# Needs uv. The pins hold for every platform and for Python 3.11 onward.
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
pins:
	$(PIN) --extra cluster --extra editable --output-file envs/requirements.txt
	$(PIN) --extra dev --extra cutest --constraint envs/requirements.txt --output-file envs/dev.txt
	$(PIN) --extra peers --extra cutest --constraint envs/requirements.txt --output-file envs/peers.txt
