"""Prints the statistics of ipc and flops in a sample CSV as JSON.

Unlike jobwarden, it may rely on rows in time order, with no gap, repeat, reset or change of step.
"""

import json
import sys

import polars as pl

METRICS = ["ipc", "flops"]
SCHEMA = {
    "time": pl.UInt32,
    "node": pl.Categorical,
    "metric": pl.Categorical,
    "id": pl.UInt16,
    "value": pl.Int64,
}


def rise(column: str, counter: str) -> pl.Expr:
    return pl.col(column).filter(pl.col("metric") == counter).diff()


def over_time(metric: str) -> list[pl.Expr]:
    values, seconds = pl.col(metric).list, pl.col("seconds")
    return [
        values.median().alias(f"{metric} median"),
        values.min().alias(f"{metric} min"),
        values.max().alias(f"{metric} max"),
        ((pl.col(metric) * seconds).list.sum() / seconds.list.sum()).alias(f"{metric} mean"),
    ]


def across_series(metric: str) -> pl.Expr:
    return pl.struct(
        median_avg=pl.col(f"{metric} median").mean(),
        median_stddev=pl.col(f"{metric} median").std(),
        min_p10=pl.col(f"{metric} min").quantile(0.1, "linear"),
        max_p90=pl.col(f"{metric} max").quantile(0.9, "linear"),
        mean=pl.col(f"{metric} mean").mean(),
    ).alias(metric)


statistics = (
    pl.scan_csv(sys.argv[1], schema=SCHEMA)
    .group_by("node", "id")
    .agg(
        seconds=rise("time", "flop_count"),
        ipc=rise("value", "instructions") / rise("value", "cycles"),
        flops=rise("value", "flop_count") / 1e9 / rise("time", "flop_count"),
    )
    .select(column for metric in METRICS for column in over_time(metric))
    .select(across_series(metric) for metric in METRICS)
    .collect()
)
print(json.dumps({"version": pl.__version__, "metrics": statistics.row(0, named=True)}))
