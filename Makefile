# Each target sets up what it needs. With a sourced ROS it uses that; without, PyPI's rclpy.
ifdef ROS_DISTRO
# ROS's own Python. It is looked up elsewhere, since here .python-version may choose another.
PYTHON ?= $(shell cd / && python3 -c "import sys; print(sys.executable)")
VENV := .venv-$(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
# ROS's binary modules need the NumPy that they were built with.
PINS := numpy==$(shell $(PYTHON) -c "import numpy; print(numpy.__version__)")
EXTRAS := cluster,examples,test
else
# PyPI's rclpy has no build for a Python newer than the one in .python-version.
PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
VENV := .venv
EXTRAS := ros,cluster,examples,test
endif

BIN := $(VENV)/bin
FIND_BROWSER := command -v chromium-headless-shell || command -v chromium
# PyPI's rclpy sets this once it has found its libraries; another venv's Python must not see it.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE
# The tests start hundreds of programs, each of which would parse all of our source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test test-all test-kernels test-others test-bounds browser debian-browser lint bench champions

demo: $(VENV)/.ready
	$(BIN)/neurogen evolve evaluation:=service $(ARGS)

setup: $(VENV)/.ready

# Checking bounds compiles each kernel again, so here it is only for those that a service reaches.
test:
	$(MAKE) --no-print-directory --jobs=4 --output-sync browser lint test-bounds test-others \
	  BOUNDED=test/test_services.py LEFT_OUT="or slow"

test-all: lint test-others test-bounds

# These come first, so that the nodes of the others find their kernels compiled.
test-kernels: $(VENV)/.ready
	$(BIN)/python -m pytest -n 2 --dist worksteal -m kernels

# Many wait in real time, so two run on each core. One that is done takes tests from the others.
test-others: test-kernels browser
	$(BIN)/python -m pytest -n 4 --dist worksteal -m "not (kernels $(LEFT_OUT))"

test-bounds: $(VENV)/.ready
	NUMBA_BOUNDSCHECK=1 nice -n 19 $(BIN)/python -m pytest -m kernels $(BOUNDED)

# The pages are tested in Chromium: the one that is installed, or Debian's, or else Playwright's.
browser: debian-browser $(VENV)/.ready
	$(FIND_BROWSER) || $(BIN)/python -m playwright install --no-shell chromium

debian-browser:
	-$(FIND_BROWSER) || [ "$$(id -u)" != 0 ] || { apt-get update -qq && \
	  apt-get install -qq --no-install-recommends chromium-headless-shell >/dev/null; }

lint: $(VENV)/.ready
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

bench: $(VENV)/.ready
	$(BIN)/python -m benchmarks $(ARGS)

# Evolves the shipped champions again, but for hebbian.json, which was written out.
champions: $(VENV)/.ready
	for name in $(or $(ARGS),maze cartpole explore double_pole roam t_maze homing); do \
	  folder=$$(mktemp -d) && \
	  $(BIN)/neurogen evolve $$name out:=$$folder report:=false && \
	  cp $$folder/champion.json config/champions/$$name.json || exit; \
	done

$(VENV)/.ready: setup.py
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$(EXTRAS)]" $(PINS)
	@# pip would do this on one core, and for the libraries' own tests too.
	-$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/(tests?|typeshed)/' $(VENV)/lib
	touch $@
