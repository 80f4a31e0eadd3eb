PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint web bench papers

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: .venv/installed
	$(BIN)/stream-seg demo

quick: .venv/installed
	$(BIN)/python -m pytest -m "not slow"

# Compiled first: a process that compiles a kernel can differ in the last bits from one that loads it.
test: .venv/installed
	$(BIN)/stream-seg compile
	$(BIN)/python -m pytest

# mypy needs the three source folders assembled as they are when installed.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	tree=$$(mktemp -d) && trap 'rm -rf "$$tree"' EXIT && \
	cp -R stream_seg web "$$tree" && cp -R models adapters "$$tree/stream_seg" && cd "$$tree" && \
	"$(CURDIR)/$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" \
		--cache-dir "$(CURDIR)/.mypy_cache" stream_seg web

# The linker is LLVM's. Where it is not installed, Zig's wheel has it.
web: .venv/installed
	command -v wasm-ld >/dev/null || $(BIN)/python -m pip install --quiet --editable ".[web]"
	$(BIN)/python -m web

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ONLY)

papers: .venv/installed
	$(BIN)/python -m benchmarks.papers
