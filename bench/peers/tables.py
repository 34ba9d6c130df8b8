"""Evaluates files as a user of polars or DuckDB would: the confusion counts and exact AUC.

"tables.py polars FILE [by COLUMN | days COLUMN | labels FILE]" and "tables.py duckdb FILE" print the AUC of all rows
or of the first day, and then their peak memory on standard error. "tables.py pandas CSV FOLDER" writes the other
files from a CSV file, and "tables.py versions" names the peers.
"""

import sys


def with_polars(path, job=None, argument=None):
    import polars as pl

    scan = {"parquet": pl.scan_parquet, "csv": pl.scan_csv, "jsonl": pl.scan_ndjson}[path.rsplit(".", 1)[1]]
    rows = scan(path)
    if job == "labels":
        rows = rows.join(scan(argument), on="id")
    label, prediction = pl.col("label"), pl.col("prediction")
    sums = [
        label.sum(),
        pl.len(),
        (pl.col("score").rank() * label).sum(),
        (label * prediction).sum().alias("hits"),
        prediction.sum(),
    ]
    queries = [rows.select(sums)]
    if job == "by":
        queries.append(rows.group_by(argument).agg(sums))
    if job == "days":
        queries.append(rows.group_by(pl.col(argument).dt.truncate("1d")).agg(sums))
    results = pl.collect_all(queries)
    first = results[1].sort(argument).drop(argument) if job == "days" else results[0]
    positives, count, rank_sum, *_ = first.row(0)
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


def write_files(csv, folder):
    import pandas

    rows = pandas.read_csv(csv, engine="pyarrow")
    rows["time"] = pandas.date_range("2026-01-01", "2026-01-31", len(rows), tz="UTC", unit="us", inclusive="both")
    rows.to_parquet(f"{folder}/rows.parquet")
    rows.drop(columns="label").to_parquet(f"{folder}/predictions.parquet")
    rows[["id", "label"]].sample(frac=0.5, random_state=1).to_parquet(f"{folder}/labels.parquet")
    half = rows.head(len(rows) // 2)
    half.assign(score=half.score**2).sample(frac=1, random_state=2).to_parquet(f"{folder}/candidate.parquet")
    some = rows.drop(columns="time").head(3 * len(rows) // 10)
    some.to_json(f"{folder}/rows.jsonl", orient="records", lines=True, double_precision=15)


if sys.argv[1] == "pandas":
    write_files(*sys.argv[2:])
elif sys.argv[1] == "versions":
    import duckdb
    import polars

    print(f"polars {polars.__version__} and DuckDB {duckdb.__version__}")
else:
    import resource

    auc = {"polars": with_polars, "duckdb": with_duckdb}[sys.argv[1]](*sys.argv[2:])
    print(auc)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)
