PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000

.PHONY: help demo test test-install test-integration check format

help: ## List these targets
	@grep -E '^[a-z]+:.*##' Makefile | sed -E 's/:.*## /\t/'

demo: .venv/installed ## Install everything, load the sample town and serve it
	$(BIN)/geoplace demo --port $(PORT)

test: .venv/installed-dev ## Run the tests, with real PostGIS, Redis and Chromium
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-install: .venv/installed-dev ## Install the wheel with the newest dependencies, away from here, and use it
	$(BIN)/pytest -m install

test-integration: .venv/installed-dev ## Run behind an HTTPS proxy, on S3, and on an external PostgreSQL
	$(BIN)/pytest -m integration

check: .venv/installed-dev ## Lint, check types and imports, and look for missing migrations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && export GEOPLACE_HOME="$$home" && \
		$(BIN)/mypy && $(BIN)/python manage.py makemigrations --check --dry-run

format: .venv/installed-dev ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	touch $@
