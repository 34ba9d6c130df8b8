"""Evaluates a file as a user of polars or DuckDB would: the confusion matrix and exact AUC.

"tables.py polars|duckdb FILE" prints the AUC, and then its peak memory on standard error.
"tables.py pandas CSV PARQUET" converts a file, and "tables.py versions" names the peers.
"""

import sys


def with_polars(path):
    import polars as pl

    rows = pl.scan_parquet(path) if path.endswith(".parquet") else pl.scan_csv(path)
    label, prediction = pl.col("label"), pl.col("prediction")
    positives, count, rank_sum, *_ = (
        rows.select(
            label.sum(),
            pl.len(),
            (pl.col("score").rank() * label).sum(),
            (label * prediction).sum().alias("hits"),
            prediction.sum(),
        )
        .collect()
        .row(0)
    )
    return (rank_sum - positives * (positives + 1) / 2) / positives / (count - positives)


def with_duckdb(path):
    import duckdb

    return duckdb.execute(
        """
        with scores as (
            select score, sum(label)::double as p, sum(1 - label)::double as n,
                   sum(label * prediction) as hits, sum(prediction) as flagged
            from query_table(?) group by score
        )
        select sum(p * (up_to - n / 2)) / sum(p) / sum(n), sum(hits), sum(flagged)
        from (select *, sum(n) over (order by score rows unbounded preceding) as up_to from scores)
        """,
        [path],
    ).fetchone()[0]


if sys.argv[1] == "pandas":
    import pandas

    pandas.read_csv(sys.argv[2], engine="pyarrow").to_parquet(sys.argv[3])
elif sys.argv[1] == "versions":
    import duckdb
    import polars

    print(f"polars {polars.__version__} and DuckDB {duckdb.__version__}")
else:
    import resource

    auc = {"polars": with_polars, "duckdb": with_duckdb}[sys.argv[1]](sys.argv[2])
    print(auc)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)
