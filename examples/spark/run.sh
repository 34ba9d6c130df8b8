#!/usr/bin/env bash
# Runs the Spark example on this machine, with conda-forge's pyspark. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
prefix=${METRICFOLD_ENVS:-$PWD/.cache}/spark
[ -x "$prefix/bin/python" ] || micromamba create -y -q -p "$prefix" -c conda-forge pyspark openjdk=17
SPARK_LOCAL_IP=127.0.0.1 PYSPARK_SUBMIT_ARGS="--master local[2] --conf spark.ui.enabled=false --conf spark.ui.showConsoleProgress=false pyspark-shell" \
  micromamba run -p "$prefix" python examples/spark/evaluate.py "$(command -v node)" "$PWD/dist/cli/main.js"
