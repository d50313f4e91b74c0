# Everything is built with the pinned environment in ./.env, which the first `make` creates.

ENV := $(or $(realpath .env),$(CURDIR)/.env)
PYTHON := $(ENV)/bin/python
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) \
                     $(MAMBA_EXE) $(CONDA_EXE))

# A preset of CMakePresets.json: release, asan or tsan.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))

# The parts of test-integration: each tests/integration/test_PART.py, and asan.
PARTS ?= $(patsubst tests/integration/test_%.py,%,$(wildcard tests/integration/test_*.py)) asan
PART_FILES = $(patsubst %,tests/integration/test_%.py,$(filter-out asan,$(PARTS)))

# The cases of `make fuzz`; and its processes, and those of the command line's tests.
SEED ?= 0
QUERIES ?= 12000
JOBS ?= $(shell nproc)

# The level of x86-64 that has AVX2 and no more, if this processor reaches it.
AVX2 := $(if $(shell grep -sm1 avx2 /proc/cpuinfo),x86-64-v3)

SOURCE_FOLDERS := api binder cache codegen common connectors driver examples frontend functions job \
                  planner runtime tests tools
C_FILES = $(shell find $(wildcard $(SOURCE_FOLDERS)) -name '*.[ch]' -o -name '*.[ch]pp')

export PATH := $(ENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/build/python
export TENON := $(CURDIR)/$(BUILD)/bin/tenon
export TENON_CODE_CACHE ?= $(CURDIR)/$(BUILD)/code-cache
export TZDIR := $(ENV)/share/zoneinfo
export CCACHE_BASEDIR ?= $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: build run test test-native test-thresholds test-sanitized test-integration fuzz
.PHONY: bench package lint format env clean
.NOTPARALLEL:

build: env
	@test -f $(BUILD)/build.ninja || $(ENV)/bin/cmake --preset $(PRESET)
	$(ENV)/bin/cmake --build $(BUILD) $(if $(TARGETS),--target $(TARGETS))

run:
	$(MAKE) --no-print-directory build TARGETS=bin/tenon
	$(BUILD)/bin/tenon explain examples/orders/enrich.sql
	$(BUILD)/bin/tenon run examples/orders/enrich.sql

test: test-native test-thresholds
	$(PYTHON) -m pytest -q tests/lint tests/python
	set -e; for level in x86-64 $(AVX2); do \
	  export TENON_CPU=$$level; echo "TENON_CPU=$$level"; \
	  $(ENV)/bin/ctest --test-dir $(BUILD) --output-on-failure --no-tests=error --parallel 2 \
	    --tests-regex '^(runtime|connectors)$$'; \
	  $(PYTHON) -m pytest -q tests/python/test_layouts.py tests/python/test_strings.py; \
	done

# All that needs no Python package, and so can run under a sanitizer.
test-native: build
	$(ENV)/bin/ctest --test-dir $(BUILD) --output-on-failure --parallel 2
	$(BUILD)/bin/tenon check tests/plans
	$(PYTHON) tests/conformance/run-sql
	$(PYTHON) tests/conformance/run-streams
	$(PYTHON) -m pytest -q --numprocesses $(JOBS) tests/cli

# No answer may depend on a threshold, and at these sizes a few rows reach each.
# Nor may one depend on the processor, or on where the state is.
test-thresholds: build
	set -e; for run in 1: 2:x86-64 3:$(AVX2) 7:; do \
	  export TENON_THRESHOLDS=$${run%:*} TENON_CPU=$${run#*:}; \
	  echo "TENON_THRESHOLDS=$$TENON_THRESHOLDS TENON_CPU=$$TENON_CPU"; \
	  $(PYTHON) tests/conformance/run-sql; \
	  $(PYTHON) tests/conformance/run-streams; \
	done
	set -e; for TENON_THRESHOLDS in '' cache_bytes=1 3; do \
	  export TENON_THRESHOLDS; echo "STATE=disk TENON_THRESHOLDS=$$TENON_THRESHOLDS"; \
	  STATE=disk $(PYTHON) tests/conformance/run-streams; \
	done
	STATE=disk TENON_THRESHOLDS=2 $(PYTHON) tests/conformance/run-sql

# The runtime's tests under ASan and UBSan. They need no connector, which keeps the build short.
test-sanitized:
	$(MAKE) --no-print-directory build PRESET=asan TARGETS='runtime_test driver_test'
	$(ENV)/bin/ctest --test-dir build-asan --output-on-failure --no-tests=error --parallel 2 \
	  --tests-regex '^(runtime|driver)$$'

fuzz: .oracle/ready
	$(MAKE) --no-print-directory build TARGETS='bin/tenon tenon_python'
	PYTHONPATH=$(PYTHONPATH):tests/fuzz .oracle/bin/python -m differential \
	  --seed $(SEED) --queries $(QUERIES) --jobs $(JOBS)

test-integration: build .oracle/ready
	$(if $(PART_FILES),.oracle/bin/python -m pytest $(PART_FILES))
	$(if $(filter asan,$(PARTS)),$(MAKE) test-native PRESET=asan)

bench: build
	$(PYTHON) tools/bench/run_all.py

package: export TENON_REQUIRE_LICENCES := 1
package: build
	$(ENV)/bin/cpack --config build/CPackConfig.cmake -B build/package
	CMAKE_PREFIX_PATH=$(ENV) CMAKE_CXX_COMPILER_LAUNCHER=ccache \
	  CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++ \
	  $(PYTHON) -m pip wheel . --no-build-isolation --no-deps --wheel-dir dist
	cp build/package/*.tar.gz dist/

# The quick checks come first. clang-tidy needs the generated parser, and so a build.
lint: env
	$(PYTHON) tools/lint/layout.py
	@echo clang-format; $(ENV)/bin/clang-format --dry-run --Werror $(C_FILES)
	$(ENV)/bin/ruff format --check .
	$(ENV)/bin/ruff check .
	$(ENV)/bin/mypy
	$(MAKE) --no-print-directory build
	$(PYTHON) tools/lint/tidy.py $(BUILD)

format: env
	@echo clang-format; $(ENV)/bin/clang-format -i $(C_FILES)
	$(ENV)/bin/ruff check --fix-only .
	$(ENV)/bin/ruff format .

# gtest is installed a second time, because antlr-cpp-runtime overwrites its headers with old ones.
# That step comes last, so the environment's history shows whether it is complete. The copy in
# .cache/ shows whether environment.yml has changed since.
env:
	@mkdir -p .cache; [ -f .cache/environment.yml ] || cp environment.yml .cache/; \
	grep -qs 'force-reinstall gtest' $(ENV)/conda-meta/history && \
	  cmp -s environment.yml .cache/environment.yml && exit 0; \
	if [ -z "$(CONDA)" ]; then \
	  echo "tenon gets its toolchain from conda-forge, and needs micromamba, mamba or conda on the PATH." >&2; \
	  echo "Get one with 'brew install micromamba' or from https://mamba.readthedocs.io, then run make again." >&2; \
	  exit 1; \
	fi; \
	set -ex; export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true; \
	$(CONDA) env $(if $(wildcard $(ENV)/conda-meta),update,create) -p ./.env -f environment.yml; \
	$(CONDA) install -p ./.env --override-channels -c conda-forge --force-reinstall gtest=1.17; \
	cp environment.yml .cache/

# The environment's packages, but with the DuckDB that the conformance cases were recorded from.
.oracle/ready: | env
	$(PYTHON) -m venv --system-site-packages .oracle
	.oracle/bin/python -m pip install --quiet duckdb==1.5.5
	touch $@

clean:
	rm -rf build build-* dist
