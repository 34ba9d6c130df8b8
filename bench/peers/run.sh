#!/usr/bin/env bash
# Installs the Python peers from conda-forge and PyPI, and measures them beside metricfold. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
prefix=${METRICFOLD_ENVS:-$PWD/.cache}/peers
"$prefix/bin/python" -c "import river" 2>/dev/null || {
  micromamba create -y -q -p "$prefix" -c conda-forge scikit-learn torchmetrics pytorch-cpu polars python-duckdb pandas pyarrow pip
  "$prefix/bin/python" -m pip install -q river
}
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
node .cache/bench/compare.js "$prefix/bin/python" "$@"
