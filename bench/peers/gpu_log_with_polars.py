"""Prints the statistics of an nvidia-smi log as JSON. It may rely on a steady step."""

import json
import sys

import polars as pl

# In the order of the log, with what turns each into the unit of jobwarden's JSON.
COLUMNS = {
    "gpu_temperature": 1.0,
    "gpu_utilization": 1.0,
    "gpu_power": 1.0,
    "gpu_memory_used": 2**20 / 1e9,
}


def over_time(metric: str) -> list[pl.Expr]:
    values = pl.col(metric)
    return [
        values.median().alias(f"{metric} median"),
        values.min().alias(f"{metric} min"),
        values.max().alias(f"{metric} max"),
        values.mean().alias(f"{metric} mean"),
    ]


def across_cards(metric: str) -> pl.Expr:
    return pl.struct(
        median_avg=pl.col(f"{metric} median").mean(),
        median_stddev=pl.col(f"{metric} median").std(),
        min_p10=pl.col(f"{metric} min").quantile(0.1, "linear"),
        max_p90=pl.col(f"{metric} max").quantile(0.9, "linear"),
        mean=pl.col(f"{metric} mean").mean(),
    ).alias(metric)


schema = dict.fromkeys(["time", "gpu", *COLUMNS], pl.String)
statistics = (
    pl.scan_csv(sys.argv[1], schema=schema, has_header=False, skip_rows=1)
    .with_columns(
        pl.col("time").str.to_datetime("%Y/%m/%d %H:%M:%S%.3f"),
        *(
            pl.col(name).str.strip_chars(" %WMiB").cast(pl.Float64) * factor
            for name, factor in COLUMNS.items()
        ),
    )
    .group_by("gpu")
    .agg(pl.col("time").max(), *(column for name in COLUMNS for column in over_time(name)))
    .select(pl.col("time").max().cast(pl.String), *map(across_cards, COLUMNS))
    .collect()
)
print(json.dumps({"version": pl.__version__, "metrics": statistics.row(0, named=True)}))
