"""A centre's jobs, as its scheduler's log and its agents would give them."""

COLUMNS = {
    "Cluster": "local",
    "JobID": None,
    "JobIDRaw": None,
    "User": "root",
    "Account": "physics",
    "Partition": "batch",
    "State": "COMPLETED",
    "ExitCode": "0:0",
    "Submit": None,
    "Start": None,
    "End": None,
    "Timelimit": "01:00:00",
    "NodeList": "n1",
    "ReqTRES": "",
    "AllocTRES": "cpu=4,mem=8G,node=1",
    "JobName": "train",
}
GIB = 2**30


def sacct_row(site, job, first, last, waited=2, **columns):
    """Times are minutes after the site's `base`. A job without a `last` is running."""
    at = lambda minute: "Unknown" if minute is None else site.base + round(60 * minute)  # noqa: E731
    times = {"Submit": at(first - waited), "Start": at(first), "End": at(last)}
    state = {"State": "RUNNING"} if last is None else {}
    cells = {**COLUMNS, "JobID": job, "JobIDRaw": job, **times, **state, **columns}
    return "|".join(map(str, cells.values()))


def backfill(site, *rows):
    site.call("job", "backfill", "-", input="\n".join(["|".join(COLUMNS), *rows, ""]))


def add_cgroup(site, job, node, minutes, memory, cores=1.0):
    """`memory` gives the GiB of each minute."""
    site.add_samples(
        node,
        minutes,
        {"job_cpu_us": lambda minute: round(cores * 60e6 * (minute + 10**5))},
        {"job_memory": lambda minute: memory(minute) * GIB},
        scheduler_id=str(job),
        job_cpus="0-3",
    )


def add_gpus(site, node, minutes, cards):
    """Each card is a utilization, a temperature and a clock in MHz, or functions of the minute."""
    gauges = {}
    for index, card in enumerate(cards):
        for name, value, factor in zip(
            ("gpu_utilization", "gpu_temperature", "gpu_sm_clock"), card, (1, 1, 1e6), strict=True
        ):
            course = value if callable(value) else lambda _, value=value: value
            gauges[f"{name} {index}"] = lambda at, course=course, factor=factor: course(at) * factor
        gauges[f"gpu_power {index}"] = lambda _: 300
    site.add_samples(node, minutes, gauges=gauges)
