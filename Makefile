PYTHON ?= python3
PYTHON_FOR_PICTOLOGICS ?= python3.12
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := HF_HUB_OFFLINE=1 scripts/loopback-only $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test test-slow test-long lint bench

demo: .venv/.product
	$(BIN)/hepanode demo

test: .venv/.dev
	$(PYTEST)

# The tests that take minutes, most of them on real scans.
test-slow: .venv/.resnet
	$(PYTEST) -m slow --timeout 900

# The whole-cohort and fault runs, which take too long for CI.
test-long: .venv/.resnet
	$(PYTEST) -m long --timeout 3600

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .tools/pictologics/.installed
	scripts/loopback-only $(BIN)/python -m benchmarks

.venv/.product: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time, this downloads about 3 GB."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

# pyradiomics builds only against packages that are already there.
.venv/.dev: .venv/.product
	$(PIP) --editable '.[dev]' setuptools wheel versioneer six
	$(PIP) --no-build-isolation pyradiomics
	touch $@

# The tests run without a network, and find the ImageNet weights in the model hub's cache.
.venv/.resnet: .venv/.dev
	$(BIN)/hf download --quiet timm/resnet18.a1_in1k model.safetensors
	touch $@

.tools/pictologics/.installed:
	$(PYTHON_FOR_PICTOLOGICS) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check pictologics==0.9.0
	touch $@
