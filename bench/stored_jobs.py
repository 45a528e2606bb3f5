"""`jobs` and `report` among a million made-up jobs."""

import contextlib
from pathlib import Path

from made_up_jobs import add_many_jobs, query
from measuring import PROGRAM, ROOT, Table, median_run, timed
from postgres import Postgres

JOBS = 1_000_000
METRICS = ["ipc", *(f"metric_{number}" for number in range(13))]
COMMANDS = """\
report last
report j407
jobs
jobs --user u7
jobs --project p3 --state timeout
jobs --user u7 --state completed --sort kwh
jobs --start 2026-02-01 --end 2026-02-02
jobs --finding stall
jobs --finding low_cpu_use --sort node_hours
jobs --sort nodes --reverse
jobs --sort ipc
jobs --sort ipc --project p3
jobs --where ipc<0.006
jobs --where ipc<0.007
jobs --where ipc<0.5,nodes>=4
jobs --where ipc<0.05,metric_5<0.05,nodes=4
jobs --sort ipc.mean
usage --start 2026-02-01 --end 2026-03-01
usage"""
SQLITE_INDEXES = "SELECT name, sql FROM sqlite_master WHERE sql LIKE 'CREATE INDEX%'"
POSTGRES_INDEXES = (
    "SELECT indexname, indexdef FROM pg_indexes"
    " WHERE schemaname = 'public' AND indexdef LIKE 'CREATE INDEX%'"
)
POSTGRES_SETTINGS = "-c shared_buffers=1GB -c maintenance_work_mem=1GB -c max_wal_size=8GB"


def fill(store: str, list_indexes: str, *further: str) -> None:
    timed(PROGRAM, "import", ROOT / "tests/cases/three-steps.csv", "--store", store)
    # Making an index afterwards is many times as fast.
    indexes = query(store, list_indexes)
    for name, _ in indexes:
        query(store, f"DROP INDEX {name}")
    add_many_jobs(store, JOBS, METRICS)
    for statement in [*further, *(statement for _, statement in indexes)]:
        query(store, statement)


def time_commands(table: Table, store: str) -> None:
    for command in COMMANDS.splitlines():
        argv = (PROGRAM, *command.split(), "--store", store)
        milliseconds = 1000 * median_run([timed(*argv) for _ in range(3)]).seconds
        if command.startswith("usage"):
            table.row(command, f"{milliseconds:.0f} ms")
        else:
            table.target(command, milliseconds, " ms", most=100)


def in_sqlite(table: Table, folder: Path) -> None:
    table.heading(f"jobs: {JOBS:,} with {len(METRICS)} metrics, in SQLite")
    store = folder / "jobs.db"
    fill(str(store), SQLITE_INDEXES)
    table.row("the store", f"{store.stat().st_size / 1e9:.1f} GB")
    time_commands(table, str(store))


def in_postgres(table: Table, _folder: Path) -> None:
    table.heading(f"jobs: {JOBS:,} with {len(METRICS)} metrics, in PostgreSQL")
    with contextlib.closing(Postgres(POSTGRES_SETTINGS)) as server:
        store = server.url()
        # The made-up rows are sound, and checking each one's job takes minutes.
        query(store, "ALTER ROLE test SET session_replication_role = replica")
        fill(store, POSTGRES_INDEXES)
        query(store, "VACUUM ANALYZE")  # As autovacuum would have by then.
        size = query(store, "SELECT pg_database_size('postgres')")[0][0]
        table.row("the store", f"{size / 1e9:.1f} GB")
        time_commands(table, store)
        table.heading("jobs: the same, as a user who sees only their own")
        query(store, "CREATE ROLE u7 LOGIN IN ROLE pg_read_all_data")
        time_commands(table, server.url(user="u7"))
