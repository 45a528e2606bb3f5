"""Jobs for the tests of reports: as sample files, and by the thousand as rows of a store."""

import contextlib
import sqlite3

from postgres import sql

START = 1767607200  # 2026-01-05T10:00:00Z
# Sample files refuse an escape character in a name, so only options bring one in.
HOSTILE_NAME = '=</script><img src=x onerror="window.ran=1"><!--\'&amp;,"{x}'
HOSTILE = HOSTILE_NAME + "\x1b[2J\u009b2J"


def write_samples(path, series, start=START, seconds=3600, steps=60):
    """`series` maps (node, metric, id) to a value, or to a function of the share of the time."""
    with open(path, "w") as file:
        file.write("time,node,metric,id,value\n")
        for names, course in series.items():
            key = ",".join('"' + str(name).replace('"', '""') + '"' for name in names)
            for step in range(steps + 1):
                value = course(step / steps) if callable(course) else course
                file.write(f"{start + seconds * step / steps},{key},{value}\n")
    return path


def query(store, statement):
    if str(store).startswith("postgresql://"):
        return sql(store, statement)
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement).fetchall()


def add_many_jobs(store, count, metrics):
    """Job `j<n>` starts n minutes after START, and its other figures are scattered.

    One in 200 has user u0, and one in 3 has `low_cpu_use`. One in 7 lacks CPU energy, and one in 5
    has no metric.
    """
    query(
        store,
        f"""
        WITH RECURSIVE numbers(n) AS (
          SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
        INSERT INTO job (cluster, job_id, user_name, project, start_ns, end_ns, state, cpu_j,
          base_j, guard_active, guard_simulated, pause_events, paused_ns, unacknowledged_kills,
          nodes_held, shared, cpu_percent, rules_checked, node_count, finding_count, finding_rules)
        SELECT 'many', 'j' || n, 'u' || (n % 200), 'p' || (n % 13),
          ({START} + 60 * n) * 1000000000,
          ({START} + 60 * n + n * 7919 % 86399) * 1000000000,
          CASE WHEN n % 1000 = 0 THEN 'timeout' WHEN n % 10 = 0 THEN 'failed' ELSE 'completed' END,
          CASE WHEN n % 7 > 0 THEN n * 104729 % 1000003 END, 1000, 0, 0, 0, 0, 0, 1 + n % 4, 0,
          n % 101, 9, 1 + n % 4, CASE WHEN n % 3 = 0 OR n % 997 = 0 THEN 1 ELSE 0 END,
          CASE WHEN n % 997 = 0 THEN 'stall' WHEN n % 3 = 0 THEN 'low_cpu_use' ELSE '' END
        FROM numbers""",
    )
    query(
        store,
        """INSERT INTO job_finding SELECT job_key, 0, finding_rules, 'warning', '', '', '', ''
           FROM job WHERE cluster = 'many' AND finding_count > 0 ORDER BY job_key""",
    )
    names = " UNION ALL ".join(
        f"SELECT {place} AS place, '{name}' AS name" for place, name in enumerate(metrics)
    )
    query(
        store,
        f"""INSERT INTO metric_summary
            SELECT job_key, place, name, '1', '1', 'node', 1,
              (job_key + place) * 15485863 % 1000003 / 1e6, NULL, 0, 1, job_key % 50, 1, NULL, NULL
            FROM job CROSS JOIN ({names}) AS names
            WHERE cluster = 'many' AND job_key % 5 > 0 ORDER BY job_key, place""",
    )
