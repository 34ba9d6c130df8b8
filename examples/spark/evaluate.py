"""Pipes each partition of a simulated DataFrame through metricfold, and merges the snapshots.

Usage: python evaluate.py COMMAND...   where the command runs metricfold, on the driver and on every executor.
"""

import json
import shlex
import subprocess
import sys

from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

metricfold = sys.argv[1:]
spark = SparkSession.builder.appName("metricfold").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")

labelled = spark.range(400_000, numPartitions=8).select((F.rand(1) < 0.3).cast("int").alias("label"))
frame = labelled.withColumn("score", 1 / (1 + F.exp(1 - F.randn(2) - 2 * F.col("label")))).cache()

# A Spark task's output counts once however often it is tried, so the shards need no names.
# The task is given because a partition may not show every class. An empty partition prints nothing.
evaluate = shlex.join([*metricfold, "eval", "-", "--task", "binary", "--save", "-"])
unless_empty = f'IFS= read -r first || exit 0; {{ printf "%s\\n" "$first"; cat; }} | {evaluate}'
# Without checkCode, a process that is killed gives a wrong total and no error.
snapshots = frame.toJSON().pipe(shlex.join(["sh", "-c", unless_empty]), checkCode=True).collect()

merged = subprocess.run(
    [*metricfold, "merge", "-", "--json"], input="\n".join(snapshots), text=True, stdout=subprocess.PIPE, check=True
)
report = json.loads(merged.stdout)
auc = report["auc"]
exact = BinaryClassificationEvaluator(rawPredictionCol="score", numBins=0).evaluate(frame)
print(f"{len(snapshots)} shards, {report['count']} events: AUC {auc['value']:.7f}; Spark's exact AUC {exact:.7f}")

assert report["count"] == frame.count()
assert report["confusion"]["tp"] == frame.where("label = 1 and score >= 0.5").count()
assert auc["lower"] <= exact <= auc["upper"]
