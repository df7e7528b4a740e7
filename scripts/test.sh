#!/usr/bin/env bash
# Installs dpverify in .venv and runs its tests on every core. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

python3 -m venv .venv
.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
.venv/bin/python -m pytest --numprocesses auto --dist worksteal "$@"
