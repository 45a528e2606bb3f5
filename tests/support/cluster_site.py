"""A cluster's store with its agents, hooks and workers, on nodes that are folders of files."""

import csv
import itertools
import json
import threading
import time

from harness import PROGRAM, replace_file, strict_json, wait_for
from postgres import sql

STATISTICS = ("median_avg", "median_stddev", "min_p10", "max_p90")
QUICKLY = ("--sample-interval-seconds", 0.1, "--flush-interval-seconds", 0.1)
LAYOUT_KEYS = itertools.count(1)


def write_files(root, files):
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(root / name, f"{value}\n")


class MovingNode:
    """A sysroot of two CPUs whose counters rise, a quarter of the ticks being the user's."""

    def __init__(self, root, free_kib):
        self.root = root
        port = "sys/class/infiniband/mlx5_0/ports/1"
        self.counter = f"{port}/counters/port_rcv_data"
        write_files(
            root,
            {
                "sys/devices/system/cpu/online": "0-1",
                "proc/meminfo": f"MemFree: {free_kib} kB\nDirty: 4 kB",
                f"{port}/rate": "400 Gb/sec (8X NDR)",
            },
        )
        self.advance(1)
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.move)
        self.thread.start()

    def advance(self, turn):
        ticks = f"cpu {25 * turn} 0 {5 * turn} {70 * turn} 0 0 0 0 0 0"
        write_files(self.root, {"proc/stat": ticks, self.counter: 1000 * turn**2})

    def move(self):
        for turn in itertools.count(2):
            if self.stopped.wait(0.02):
                return
            self.advance(turn)

    def close(self):
        self.stopped.set()
        self.thread.join()


class Site:
    def __init__(self, jobwarden, url):
        self.jobwarden = jobwarden
        self.url = url
        self.folder = jobwarden.folder
        self.published = self.folder / "published"
        self.nodes = {}
        # An hour ago, on a minute.
        self.base = int(time.time()) // 60 * 60 - 3600
        jobwarden.env["JOBWARDEN_STORE"] = url
        self.call("db", "migrate")

    def close(self):
        for node in self.nodes.values():
            node.close()

    def call(self, *arguments, **options):
        done = self.jobwarden.call(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    def sql(self, statement, *parameters):
        return sql(self.url, statement, *parameters)

    def value(self, statement, *parameters):
        return self.sql(statement, *parameters)[0][0]

    def url_of(self, user, role):
        """The store's address for a new login with that role."""
        self.sql(
            f'DO $$ BEGIN CREATE ROLE "{user}" LOGIN; EXCEPTION WHEN duplicate_object THEN END $$'
        )
        self.sql(f'GRANT jobwarden_{role} TO "{user}"')
        return f"{self.url}&user={user}"

    def spool(self, node):
        return self.folder / f"spool-{node}"

    def agent(self, node, *options, env=None, named=True):
        """With an agent's rights alone. The node has 1 GiB free for each that came before."""
        if node not in self.nodes:
            self.nodes[node] = MovingNode(self.folder / node, 2**20 * (len(self.nodes) + 1))
            self.agent_url = self.url_of("an_agent", "agent")
        where = ("--sysroot", self.nodes[node].root, "--spool-dir", self.spool(node))
        where += ("--node", node) if named and "--node" not in options else ()
        argv = [PROGRAM, "agent", "--store", self.agent_url, *where, *QUICKLY, *options]
        agent = self.jobwarden.launch(argv, env)
        agent.await_message("sampling")
        return agent

    def await_samples(self, *nodes, count=3):
        """Waits until the store has that many of each node from after this call."""
        query = "SELECT count(*) FROM sample WHERE node = %s AND time > to_timestamp(%s)"
        query += " AND scheduler_id IS NULL"
        now = time.time()
        wait_for(lambda: all(self.value(query, node, now) >= count for node in nodes), "samples")

    def worker_arguments(self, *options):
        store = ("--store", self.url_of("a_worker", "worker"))
        return ["worker", *store, "--publish-dir", self.published, "--settle-seconds", 0, *options]

    def worker(self, *options):
        return self.jobwarden.launch([PROGRAM, *self.worker_arguments(*options)])

    def drain(self, *options):
        return self.call(*self.worker_arguments("--once", *options))

    def hook(self, event, job, minute, *options, env=None):
        """Times are minutes after `base`."""
        named = ("--job-id", job) if job else ()
        self.call("job", event, *named, "--time", self.base + 60 * minute, *options, env=env)

    def job(self, job, first, last, *options, user="root", nodes="n1"):
        self.hook("start", job, first, "--user", user, "--nodes", nodes, *options)
        self.hook("end", job, last, "--exit-code", 0, *options)

    def add_samples(self, node, minutes, counters=None, gauges=None, cpus=4, **columns):
        """Stores a row for each minute. Values are functions of it, by "name" or "name id"."""
        counters, gauges = counters or {}, gauges or {}
        keys = [key.partition(" ") for key in [*counters, *gauges]]
        layout = next(LAYOUT_KEYS)
        self.sql(
            "INSERT INTO sample_layout VALUES (%s, %s, %s, %s, '{}', '{}', '{}', %s)",
            *(
                layout,
                [key[0] for key in keys],
                [key[2] for key in keys],
                [0] * len(counters),
                cpus,
            ),
        )
        rows = [
            {
                "time": time.strftime("%FT%TZ", time.gmtime(self.base + 60 * minute)),
                "monotonic_ns": (100 + minute) * 60 * 10**9,
                "boot": 1,
                "opening": 1,
                "step_ns": 60 * 10**9,
                "layout_key": layout,
                "node": node,
                "counts": [value(minute) for value in counters.values()],
                "levels": [value(minute) for value in gauges.values()],
                **columns,
            }
            for minute in minutes
        ]
        self.sql(
            "INSERT INTO sample SELECT * FROM json_populate_recordset(NULL::sample, %s)",
            json.dumps(rows),
        )

    def report(self, job):
        return self.jobwarden.json("report", job)

    def jobs(self):
        """Id, start and end in minutes after `base`, and state, in order of start."""
        rows = self.sql("SELECT job_id, start_ns, end_ns, state FROM job ORDER BY start_ns, job_id")
        minute = lambda nanoseconds: (nanoseconds / 10**9 - self.base) / 60  # noqa: E731
        return [(job, minute(start), minute(end), state) for job, start, end, state in rows]

    def files(self, user="root"):
        return [
            strict_json(path.read_text()) for path in sorted(self.published.glob(f"{user}/*.json"))
        ]

    def figures(self, relation, job, url=None):
        columns = ", ".join(STATISTICS)
        rows = sql(
            url or self.url,
            f"SELECT metric, unit, {columns} FROM {relation} WHERE job_id = %s",
            job,
        )
        assert len(rows) == len({row[0] for row in rows})
        return {row[0]: row[1:] for row in rows}

    def aggregate_stored_readings(self, job):
        """What `aggregate` makes of every reading in the store, over the job's time."""
        rows = self.sql(
            "SELECT (extract(epoch FROM time) * 1e9)::bigint, node, name, id,"
            " coalesce(count::text, levels[place - cardinality(counts)]::text)"
            " FROM sample JOIN sample_layout USING (layout_key),"
            " unnest(names, ids, counts) WITH ORDINALITY AS reading (name, id, count, place)"
        )
        path = self.folder / "readings.csv"
        with path.open("w") as file:
            csv.writer(file).writerows([("time", "node", "metric", "id", "value"), *rows])
        ((start, end),) = self.sql("SELECT start_ns, end_ns FROM job WHERE job_id = %s", job)
        return self.jobwarden.json("aggregate", path, "--start", start, "--end", end)
