PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo serve test test-slow spark lint bench

demo: .venv/.with-plot
	$(BIN)/cfsql load data/rating.dat --catalogue data/catalogue.csv --db demo.duckdb
	$(BIN)/cfsql recommend itemcf --user 42 --reasons --db demo.duckdb
	$(BIN)/cfsql eval --k 80 --n 10 --db demo.duckdb

# Builds the sample shop's site, and serves its console on port 8000.
serve: .venv/.with-serve
	mkdir -p demo-shop
	test -e demo-shop/cfsql.toml || $(BIN)/cfsql init data/shop/orders.csv \
		--catalogue data/shop/products.csv --config demo-shop/cfsql.toml
	$(BIN)/cfsql sync --config demo-shop/cfsql.toml
	$(BIN)/cfsql serve --config demo-shop/cfsql.toml $(ARGS)

test: .venv/.with-dev
	$(PYTEST) -m "not slow and not spark" $(ARGS)

test-slow: .venv/.with-dev
	$(PYTEST) -m "slow and not spark" --timeout 900 $(ARGS)

# Adds pyspark, and runs the tests that need it. They also need Java.
spark: .venv/.with-dev .venv/.with-spark
	$(PYTEST) -m spark --timeout 900 $(ARGS)

lint: .venv/.with-dev .venv/.with-spark
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/sqlfluff lint --processes 0 sql

bench: .venv/.with-bench
	$(BIN)/python -m compileall -q cfsql
	$(BIN)/python -m bench $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
