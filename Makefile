# Each target makes its own environment, so a fresh machine needs only Python 3.11+ and make.
PYTHON ?= python3

.PHONY: demo test lint

demo: .venv-demo/ready
	.venv-demo/bin/fairbound demo

test: .venv-test/ready
	.venv-test/bin/pytest -n 2 $(ARGS)

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

.venv-%/ready: pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/pip install --quiet --editable '.$(if $(filter demo,$*),,[$*])'
	touch $@
