# With micromamba, mamba or conda, .venv/ is built from environment.yml; without, by pip.
# `make lab ENV_TOOL=` takes the pip route even so, and `make lab ARGS="--port 9000"` reaches Jupyter.
ENV_TOOL ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
PYTHON ?= python3

RUN := .venv/bin/python -m
# The environment is stale when what it was built from changes, or when this folder moves.
READY := .venv/ready-$(shell (pwd; cat environment.yml pyproject.toml) | cksum | cut -d ' ' -f 1)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# The tests start Python hundreds of times. Without bytecode, each start compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: lab test quick test-slow test-versions record bench

lab: $(READY)
	$(RUN) torchbook lab $(ARGS)

test: $(READY)-test
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) torchbook doctor
	$(RUN) pytest -n 2 --dist worksteal -m "not slow and not versions" $(ARGS)

test-slow: $(READY)-test
	$(RUN) pytest -n 2 --dist worksteal -m slow $(ARGS)

quick: $(READY)-test
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) pytest -n 2 --dist worksteal @tests/quick.txt $(ARGS)

test-versions:
	.ci/versions colab $(ARGS)
	.ci/versions newest $(ARGS)

record: $(READY)
	$(RUN) torchbook verify notebooks $(if $(ARGS),--only $(ARGS))

bench: $(READY)-test
	$(RUN) torchbook doctor
	for benchmark in $(or $(ARGS),benchmarks/[a-z]*.py); do .venv/bin/python $$benchmark || exit; done

$(READY):
	rm -rf .venv
ifneq ($(ENV_TOOL),)
	$(if $(findstring ',$(CURDIR)),$(error Conda's Python cannot run from a path with an apostrophe. Move this folder, or use pip: make lab ENV_TOOL=))
	"$(ENV_TOOL)" env create --yes --prefix "$(CURDIR)/.venv" --file environment.yml
else
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Torchbook needs Python 3.11 or later. Name one: make lab PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(RUN) pip install torch==2.13.0
endif
	$(RUN) pip install --editable .
	touch $@

$(READY)-test: $(READY)
	$(RUN) pip install --editable '.[test]'
	touch $@
