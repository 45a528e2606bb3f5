"""Times `jobs` and `report` on a store of made-up jobs: million_jobs.py sqlite|postgresql [JOBS]"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from made_up_jobs import add_many_jobs, query  # noqa: E402
from postgres import Postgres  # noqa: E402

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


def milliseconds(store: str, *arguments: str) -> float:
    began = time.monotonic()
    argv = [ROOT / "build/jobwarden", *arguments, "--store", store]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    return 1000 * (time.monotonic() - began)


def time_commands(store: str) -> None:
    for command in COMMANDS.splitlines():
        median = statistics.median(milliseconds(store, *command.split()) for _ in range(3))
        print(f"{median:8.0f} ms  {command}", flush=True)


def main() -> None:
    with contextlib.ExitStack() as stack:
        server = None
        if sys.argv[1] == "postgresql":
            server = stack.enter_context(contextlib.closing(Postgres()))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        store = server.url() if server else f"{folder}/jobs.db"
        milliseconds(store, "import", str(ROOT / "tests/cases/three-steps.csv"))
        add_many_jobs(store, int(sys.argv[2]) if sys.argv[2:] else 1_000_000, METRICS)
        if server:
            query(store, "VACUUM ANALYZE")  # As autovacuum would have by then.
        time_commands(store)
        if server:
            query(store, "CREATE ROLE u7 LOGIN IN ROLE pg_read_all_data")
            print("As a user who sees only their own jobs:")
            time_commands(server.url(user="u7"))


if __name__ == "__main__":
    main()
