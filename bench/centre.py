"""A centre's questions, its refreshes and its portal, among a million jobs on 5,632 nodes."""

import contextlib
import json
import random
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster_store import CLUSTER_NODES, ship, value
from made_up_jobs import query
from measuring import PROGRAM, Table, median_run, require_close, running, timed, wait_until
from portal import ask
from postgres import Postgres
from stored_jobs import JOBS, POSTGRES_INDEXES, POSTGRES_SETTINGS, fill

RUNNING_JOBS = 2000
PEOPLE = 20
# Each job has one to four nodes, and every fourth node has four GPUs.
NODES_OF_JOBS = f"""
INSERT INTO job_node
SELECT job_key, place, 'node' || to_char((job_key * 7919 + place) % {CLUSTER_NODES}, 'FM0000')
FROM job, generate_series(0, node_count - 1) AS place WHERE cluster = 'many' ORDER BY 1, 2"""
DEVICES_OF_JOBS = """
INSERT INTO job_device
SELECT job_key, 4 * position + gpu, node, gpu, 65 + job_key % 9, 1400, 1, 0
FROM job_node, generate_series(0, 3) AS gpu
WHERE node LIKE 'node%' AND CAST(substr(node, 5) AS int) % 4 = 0 ORDER BY 1, 2"""


def start_jobs(store: str) -> None:
    """They have run for three days, and fill the cluster."""
    start = int(time.time()) - 3 * 86_400
    rows = ["JobID|User|State|Start|End|NodeList"]
    for job in range(RUNNING_JOBS):
        first, end = (CLUSTER_NODES * edge // RUNNING_JOBS for edge in (job, job + 1))
        rows.append(f"{job + 1}|u{job % 200}|RUNNING|{start}|Unknown|node[{first:04}-{end - 1:04}]")
    argv = [str(PROGRAM), "job", "backfill", "-", "--store", store]
    subprocess.run(argv, input="\n".join([*rows, ""]), text=True, check=True, capture_output=True)


def time_refresh(table: Table, folder: Path, store: str) -> None:
    worker = (PROGRAM, "worker", "--once", "--store", store, "--spool-dir", folder / "hooks")
    # Half an hour of samples for the refresh, and a quarter for the time until then.
    ship(folder, store, CLUSTER_NODES, 46, at_once=2, first=int(time.time()) - 31 * 60)
    start_jobs(store)
    timed(*worker)
    query(store, "UPDATE job SET end_ns = end_ns - 660000000000 WHERE state = 'running'")
    query(store, "VACUUM ANALYZE")
    refresh = timed(*worker)
    refreshed = """SELECT count(*) FROM job JOIN metric_summary USING (job_key)
                   WHERE state = 'running' AND figures_from_ns > 0
                     AND metric = 'ipc' AND coverage > 0.95"""
    require_close("the number of refreshed jobs", value(store, refreshed), RUNNING_JOBS, 0)
    table.target(f"a refresh of {RUNNING_JOBS:,} running jobs", refresh.seconds, " s", most=60)
    table.row("that worker's memory", f"{refresh.peak_mb:.0f} MB")


def time_questions(table: Table, store: str) -> None:
    month = "--start 2027-10-01 --end 2027-11-01"
    for command, most, rows in (
        ("health", 1, None),
        ("nodes", 2, CLUSTER_NODES),
        (f"usage {month}", 2, 200),
        (f"usage {month} --by project,partition,cluster", 2, 13),
        ("jobs --nodes node0007 --limit 100", 0.2, 100),
    ):
        argv = (PROGRAM, *command.split(), "--store", store, "--json", "-")
        run = median_run([timed(*argv) for _ in range(3)])
        answer = json.loads(run.output)
        require_close(
            f"the size of {command}",
            len(answer) if rows else answer["agents"],
            rows or CLUSTER_NODES,
            0,
        )
        table.target(command.replace(month, "of a month"), run.seconds, " s", most=most)


def time_portal(table: Table, socket: Path, store: str) -> None:
    def visit(person: int) -> list[tuple[str, float]]:
        """Asks again as soon as an answer has come. The first person sees every job."""
        chance = random.Random(person)
        times = []
        for _ in range(25):
            for kind, path in (
                (
                    "a list",
                    chance.choice(
                        ["/", "/?page=3", "/?state=failed", "/?finding=low_cpu_use", "/?sort=kwh"]
                    ),
                ),
                ("a job", f"/job?job=j{person + 200 * chance.randrange(1, JOBS // 200)}"),
                ("a running job, with its charts", f"/job?job={person + 1}"),
            ):
                began = time.perf_counter()
                answer = ask(socket, path, [("X-Remote-User", f"u{person}")])
                times.append((kind, time.perf_counter() - began))
                require_close(f"the status of {path}", answer.status, 200, 0)
        return times

    serve = ("serve", "--socket", socket, "--user-header", "X-Remote-User", "--auditors", "u0")
    with running(PROGRAM, *serve, "--store", store) as pid, ThreadPoolExecutor(PEOPLE) as people:
        wait_until(socket.exists, "the portal")
        times = [one for person in people.map(visit, range(PEOPLE)) for one in person]
        for kind in dict(times):
            slow = statistics.quantiles([took for of, took in times if of == kind], n=20)[-1]
            table.target(f"the portal, 95th percentile: {kind}", 1000 * slow, " ms", most=200)
        for page in ("/usage?month=2027-10", "/nodes", "/?q=nothing"):
            began = time.perf_counter()
            require_close(page, ask(socket, page, [("X-Remote-User", "u0")]).status, 200, 0)
            table.row(f"the portal, all jobs: {page}", f"{time.perf_counter() - began:.2f} s")
        peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        table.target("the portal's memory", int(peak) * 1024 / 1e6, " MB", most=100)


def in_postgres(table: Table, folder: Path) -> None:
    table.heading(f"centre: {JOBS:,} jobs and {CLUSTER_NODES:,} nodes, in PostgreSQL")
    with contextlib.closing(Postgres(POSTGRES_SETTINGS)) as server:
        store = server.url()
        timed(PROGRAM, "db", "migrate", "--store", store)
        # The made-up rows are sound, and checking each one's job takes minutes.
        query(store, "ALTER ROLE test SET session_replication_role = replica")
        fill(store, POSTGRES_INDEXES, NODES_OF_JOBS, DEVICES_OF_JOBS)
        query(store, "ALTER ROLE test RESET session_replication_role")
        query(store, "VACUUM ANALYZE")
        time_refresh(table, folder, store)
        time_questions(table, store)
        # So that the running jobs have plots.
        timed(PROGRAM, "job", "recompute", *range(1, PEOPLE + 1), "--store", store)
        timed(PROGRAM, "worker", "--once", "--store", store, "--spool-dir", folder / "hooks")
        time_portal(table, server.folder / "portal.sock", store)
