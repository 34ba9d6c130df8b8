#!/usr/bin/env bash
# Installs the Python client as a user would, and runs ruff, mypy and its tests against a real monitor.
set -euo pipefail
cd "$(dirname "$0")/../.."
env=${METRICFOLD_ENVS:-$PWD/.cache}/python
[ -x "$env/bin/pytest" ] || { python3 -m venv "$env" && "$env/bin/pip" install -q ruff mypy pytest numpy pandas; }
"$env/bin/pip" install -q --force-reinstall ./src/python
"$env/bin/ruff" check --no-cache .
"$env/bin/ruff" format --no-cache --check src test examples bench
"$env/bin/mypy" --strict --disallow-any-explicit --cache-dir "$env/mypy" src/python/metricfold
"$env/bin/pytest" -q -p no:cacheprovider test/python "$@"
