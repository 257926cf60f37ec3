# Development tools are installed in this directory, never system-wide.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/node/bin:$(TOOLS)/lint/bin:$(TOOLS)/actionlint/bin:$(PATH):$(TOOLS)/uv/bin

# A run count, because a time limit can fail a passing fuzz target with "context deadline exceeded".
FUZZTIME ?= 2000x

# Built from source, because golangci-lint refuses a module whose Go version is newer than its own.
GOLANGCI_LINT_VERSION := 2.16.0
ACTIONLINT_VERSION := 1.7.12

# Each path includes the version, so that changing the version triggers an installation.
# These directories are not on PATH, because their python would override the system's.
RUFF_VERSION := 0.16.9
MYPY_VERSION := 2.3.0
RUFF ?= $(TOOLS)/ruff-$(RUFF_VERSION)/bin/ruff
MYPY ?= $(TOOLS)/mypy-$(MYPY_VERSION)/bin/mypy

# The Python example in docs/apps.md is checked and run with this version of the MCP SDK.
MCP_SDK_VERSION := 1.28.1
EXAMPLE_PYTHON := $(TOOLS)/mcp-$(MCP_SDK_VERSION)/bin/python

# Python files that are exempt from ruff and mypy. Do not add to this list.
PYTHON_EXEMPT := internal/e2e/testdata/guards.py internal/scaffold/templates/script.py \
	$(addprefix skills/code-reviewer/,scripts/post_review.py tests/test_injected_commands.py tests/test_post_review.py) \
	$(addprefix skills/data-analyzer/scripts/,chart_generator.py drawing.py execute_python.py profile_csv.py spreadsheet.py) \
	$(addprefix skills/data-analyzer/tests/,harness.py test_chart_generator.py test_execute_python.py test_profile_csv.py) \
	$(addprefix skills/default/,scripts/get_current_datetime.py tests/test_get_current_datetime.py) \
	$(addprefix skills/doc-generator/,scripts/outline.py tests/test_outline.py) \
	$(addprefix skills/text-proofreading/,scripts/analyze_text.py tests/test_analyze_text.py)
PYTHON_FILES = $(filter-out $(PYTHON_EXEMPT),$(wildcard $(shell git ls-files --cached --others --exclude-standard '*.py')))
PYTHON_SOURCES = $(foreach file,$(PYTHON_FILES),$(if $(findstring /tests/,$(file)),,$(file)))

# JavaScript files that are exempt from ESLint. Do not add to this list.
JAVASCRIPT_EXEMPT := internal/e2e/clients/oauth.mjs internal/e2e/clients/sdk.mjs
ESLINT_CONFIG := .ci/eslint/eslint.config.mjs
JAVASCRIPT_FILES = $(filter-out $(JAVASCRIPT_EXEMPT) $(ESLINT_CONFIG), \
	$(wildcard $(shell git ls-files --cached --others --exclude-standard '*.js' '*.mjs' '*.cjs')))

.PHONY: build run test test-short test-windows interop lint lint-python lint-javascript eslint golangci-lint cross dist test-dist fuzz bench node uv mcp-sdk

build:
	@go build -trimpath -o bin/skillmcp ./cmd/skillmcp

# Silent, because standard output carries the protocol.
run: build
	@bin/skillmcp serve --skills skills $(ARGS)

# testreport runs "go test" with these arguments, and then lists the skipped tests.
# Two tests run on each core, because many end-to-end tests wait for a timeout or a child process.
# SERIAL_TESTS repeat a computation in one goroutine, which the race detector only makes slower.
SERIAL_TESTS := ^Test(EveryKeyHandlesEveryBoundaryValue|EveryVariableIsClassified|DecodeRejectsTruncatedData)$$
test:
	go test -run '$(SERIAL_TESTS)' ./internal/config ./internal/imagefit/jpegdec
	go run ./internal/e2e/testreport -race -skip '$(SERIAL_TESTS)' -parallel $$((2 * $$(getconf _NPROCESSORS_ONLN))) -timeout 20m ./...

# The unit tests, and the golden and smoke tests of internal/e2e.
test-short:
	go test -short ./...

test-windows:
	.ci/test-windows -timeout 40m ./...

interop: .tools/clients/installed mcp-sdk
	SKILLMCP_TEST_MCP_PYTHON='$(EXAMPLE_PYTHON)' go test -tags interop -count 1 -exec '"$(CURDIR)/internal/e2e/clients/offline"' -run '^Test(Conformance|Inspector|ClaudeCode|Client)' -v ./internal/e2e

# Only the packages that have files for another system are linted for it, because each system recompiles all dependencies.
lint: lint-python lint-javascript golangci-lint
	@command -v actionlint >/dev/null || if command -v micromamba >/dev/null; then $(call install_conda_package,actionlint,actionlint=$(ACTIONLINT_VERSION)); \
		else GOBIN='$(TOOLS)/actionlint/bin' go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION); fi
	go vet -tags interop,dist ./...
	env golangci-lint run
	$(call lint_system,windows,$(call list_system_packages,windows))
	$(call lint_system,darwin,$(call list_system_packages,darwin))
	env actionlint

golangci-lint:
	@env golangci-lint version --short 2>/dev/null | grep -qxF $(GOLANGCI_LINT_VERSION) || \
		GOBIN='$(TOOLS)/lint/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

lint-python: mcp-sdk .tools/example/app.py
	@command -v '$(RUFF)' >/dev/null || $(call install_python_tool,ruff-$(RUFF_VERSION),ruff==$(RUFF_VERSION))
	@command -v '$(MYPY)' >/dev/null || $(call install_python_tool,mypy-$(MYPY_VERSION),mypy==$(MYPY_VERSION))
	'$(RUFF)' check --no-cache $(PYTHON_FILES)
	'$(RUFF)' format --no-cache --check $(PYTHON_FILES)
	'$(MYPY)' $(PYTHON_SOURCES)
	'$(RUFF)' check --no-cache --target-version py310 .tools/example/app.py
	'$(RUFF)' format --no-cache --check --target-version py310 .tools/example/app.py
	'$(MYPY)' --python-executable '$(EXAMPLE_PYTHON)' .tools/example/app.py

.tools/example/app.py: docs/apps.md
	mkdir -p '$(@D)'
	awk '/^```/ { is_python = /python/; next } is_python' '$<' >'$@'

# ESLint is installed only if a file is not exempt.
lint-javascript:
	$(if $(JAVASCRIPT_FILES),@$(MAKE) --no-print-directory eslint)

eslint: .tools/eslint/installed
	.tools/eslint/node_modules/.bin/eslint --config .tools/eslint/eslint.config.mjs --max-warnings 0 $(ESLINT_CONFIG) $(JAVASCRIPT_FILES)

# cgo is disabled, because it would require a C compiler for each target.
cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet -tags interop,dist ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go vet -tags interop,dist ./...

dist: | node
	packaging/dist

test-dist: dist
	go test -tags dist -count 1 -run '^TestDist' -v ./internal/e2e

# The targets are found in the source, because "go test -list" would link the tests of every package.
# Two targets run at a time, because linking takes most of the time and uses one core.
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' cmd internal skills | sed -E 's|(.*)/.*:func (.*)|-fuzz=^\2$$ ./\1|' | sort | \
		xargs -P 2 -L 1 go test -run '^$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 200x

bench:
	go test -run '^$$' -bench . -skip 'BenchmarkPDF|BenchmarkOffice|BenchmarkCatalog|BenchmarkShared|BenchmarkSurvey|BenchmarkUI|BenchmarkEmbeddings' -timeout 30m ./...
	go test -run '^$$' -bench 'Catalog/./(start|first|running)' -benchtime 3x -timeout 60m ./internal/e2e
	go test -run '^$$' -bench 'Catalog/./(read|stdio|http|cli)' -timeout 60m ./internal/e2e
	go test -run '^$$' -bench 'Shared|Survey|UI|Embeddings' -benchtime 1x -timeout 60m ./internal/e2e
	go test -run '^$$' -bench Office -benchtime 3x -timeout 30m ./internal/e2e
	go test -run '^$$' -bench PDF -benchtime 5x -timeout 30m ./internal/e2e

.tools/clients/installed: internal/e2e/clients/package-lock.json | node
	mkdir -p '$(@D)'
	cp internal/e2e/clients/package*.json '$(@D)'
	cd '$(@D)' && npm ci --no-audit --no-fund
	touch '$@'

.tools/eslint/installed: .ci/eslint/package-lock.json $(ESLINT_CONFIG) | node
	mkdir -p '$(@D)'
	cp .ci/eslint/package*.json $(ESLINT_CONFIG) '$(@D)'
	cd '$(@D)' && npm ci --ignore-scripts --no-audit --no-fund
	touch '$@'

node:
	@node -e 'process.exit(+(parseInt(process.versions.node) < 26))' 2>/dev/null || { \
		command -v micromamba >/dev/null || { echo 'Install Node.js 26 or later, or micromamba.' >&2; exit 1; }; \
		$(call install_conda_package,node,nodejs=26); }

uv:
	@command -v uv >/dev/null || $(call install_python_tool,uv,uv==0.12.21)

mcp-sdk:
	@test -x '$(EXAMPLE_PYTHON)' || $(call install_python_tool,mcp-$(MCP_SDK_VERSION),mcp==$(MCP_SDK_VERSION))

# list_system_packages lists the directories that contain a Go file for the system $(1) alone.
list_system_packages = $(sort $(addprefix ./,$(dir $(shell git ls-files '*_$(1).go' '*_$(1)_test.go'))))

# lint_system lints the packages $(2) for the system $(1). "unused" and "unparam" would report the code that only Linux uses.
# The linter needs only the types of the dependencies, so they are compiled without optimization.
lint_system = CGO_ENABLED=0 GOOS=$(1) GOFLAGS="-trimpath '-gcflags=all=-N -l -dwarf=false'" env golangci-lint run --disable unused,unparam $(2)

# install_conda_package installs the conda-forge package $(2) into the directory $(1) of .tools.
install_conda_package = micromamba create --yes --quiet --prefix '$(TOOLS)/$(1)' --override-channels --channel conda-forge '$(2)'

# install_python_tool installs the package $(2) into the directory $(1) of .tools, with micromamba or else with pip.
install_python_tool = if command -v micromamba >/dev/null; then $(call install_conda_package,$(1),$(2)); \
	elif python3 -m venv '$(TOOLS)/$(1)'; then '$(TOOLS)/$(1)/bin/pip' install --quiet '$(2)'; \
	else echo 'Cannot install $(2). Install micromamba, or Python with venv (the Debian package python3-venv).' >&2; exit 1; fi
