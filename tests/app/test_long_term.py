"""jobs, usage and compare, on both stores."""

import csv
import io
import os

import pytest
from harness import one_line_error
from made_up_jobs import HOSTILE, HOSTILE_NAME, START, add_many_jobs, query, write_samples

FEBRUARY = 1769904000


def table(jobwarden, *arguments):
    done = jobwarden.call(*arguments, "--csv", "-")
    assert done.returncode == 0, done.stderr
    return list(csv.DictReader(io.StringIO(done.stdout)))


def ids(jobwarden, *options):
    return [row["id"] for row in table(jobwarden, "jobs", *options)]


@pytest.fixture
def three_jobs(jobwarden, any_store, tmp_path):
    def add(name, user, project, series, **when):
        path = write_samples(tmp_path / f"{name}.csv", series, **when)
        jobwarden.json("import", path, "--job-id", name, "--user", user, "--project", project)

    def cpus(nodes, percent):
        figures = {"cpu_usage_user": percent, "mem_free": percent * 1e9, "socket_power_w": 280}
        return {(node, name, ""): value for node in nodes for name, value in figures.items()}

    add("good", "alice", "fusion", cpus(["n1", "n2", "n3"], 90))
    add("lazy", "alice", "vision", cpus(["n1"], 10), start=START + 7200)
    gpus = {("g1", "gpu_utilization", 0): 80, ("g1", "gpu_utilization", 1): 0}
    gpus |= {("g1", "gpu_power", card): 250 for card in (0, 1)}
    add("gpu", "bob", "vision", gpus, start=FEBRUARY - 3600, seconds=4 * 3600)


def test_jobs_filters_and_sorts(jobwarden, three_jobs):
    for options, expected in {
        "": "gpu lazy good",
        "--reverse": "good lazy gpu",
        "--user alice --project vision": "lazy",
        "--start 2026-02-01T02:00": "gpu",
        "--start 2026-01-05T10:30 --end 2026-01-05T11:30": "good",
        "--finding idle_gpu": "gpu",
        "--finding any": "gpu lazy",
        "--finding none": "good",
        "--where mem_free<50": "lazy",
        "--where mem_free.mean>=10,nodes!=1": "good",
        "--where gpus=2": "gpu",
        "--sort mem_free": "good lazy gpu",
        "--sort mem_free --reverse": "lazy good gpu",
        "--sort kwh --reverse --limit 1": "lazy",
        "--sort node_hours": "gpu good lazy",
        "--where gpu_hours=8,gpu_kwh>1.9": "gpu",
        "--where rules_checked=0": "",
        "--sort id": "good gpu lazy",
        "--sort user --reverse --limit 1": "gpu",
        "--sort project --limit 1": "good",
        "--sort findings --reverse --limit 1": "good",
        "--sort end --reverse": "good lazy gpu",
        "--state failed": "",
    }.items():
        assert ids(jobwarden, *options.split()) == expected.split(), options
    reports = jobwarden.json("jobs", "--sort", "mem_free")
    assert [report["job"]["id"] for report in reports] == ["good", "lazy", "gpu"]
    rows = table(jobwarden, "jobs", "--sort", "mem_free")
    assert [row["mem_free"] for row in rows] == ["90", "10", ""]
    assert [row["findings"] for row in rows] == ["", "low_cpu_use", "idle_gpu"]


def test_usage_adds_up_and_never_makes_zero_of_the_unknown(jobwarden, three_jobs):
    def some(row, *names):
        return [row[name] for name in names]

    alice, bob = jobwarden.json("usage")
    assert some(alice, "user", "jobs", "gpu_hours", "gpu_kwh") == ["alice", 2, None, None]
    assert some(alice, "node_hours", "cpu_kwh", "base_kwh", "total_kwh", "cpu_percent") == (
        pytest.approx([4, 1.12, 0.88, 2, 70])
    )
    assert some(bob, "cpu_kwh", "base_kwh", "cpu_percent") == [None] * 3
    assert some(bob, "gpu_hours", "gpu_kwh", "gpu_percent") == pytest.approx([8, 2, 40])

    vision = table(jobwarden, "usage", "--by", "project")[0]
    assert some(vision, "project", "node_hours", "jobs", "jobs_with_cpu_kwh") == [
        "vision",
        *"521",
    ]
    assert "Leaves out jobs" in jobwarden.call("usage", "--by", "project").stdout

    def gpu_hours_by_month(*options):
        rows = jobwarden.json("usage", "--by", "month", *options)
        return {row["month"]: row["gpu_hours"] for row in rows}

    assert gpu_hours_by_month() == {"2026-01": 2, "2026-02": 6}
    assert gpu_hours_by_month("--timezone=-02:00") == {"2026-01": 6, "2026-02": 2}
    assert gpu_hours_by_month("--start", FEBRUARY + 3600) == {"2026-02": 4}
    assert gpu_hours_by_month("--finding", "low_cpu_use") == {"2026-01": None}


def test_compare_shows_what_changed(jobwarden, three_jobs):
    result = jobwarden.json("compare", "lazy", "good")
    assert result["metrics"]["mem_free"]["median_avg"] == (
        {"unit": "GB", "a": 10, "b": 90, "change_percent": 800}
    )
    assert result["totals"]["node_hours"]["change_percent"] == 200
    assert result["findings"] == {"only_a": ["low_cpu_use"], "only_b": [], "both": []}
    text = jobwarden.call("compare", "lazy", "good").stdout
    assert "+800 %" in text
    assert "A had the data for" in text
    assert "-89 %" in jobwarden.call("compare", "good", "lazy").stdout
    assert max(map(len, text.splitlines())) <= 80
    rows = table(jobwarden, "compare", "good", "last")
    power = next(row for row in rows if row["name"] == "gpu_power")
    assert (power["a"], power["b"], power["change_percent"]) == ("", "250", "")
    alone = jobwarden.call("compare", "good")
    one_line_error(alone, "2 JOBs")
    assert alone.returncode == 125
    one_line_error(jobwarden.call("compare", "good", "absent"), "'absent'")


def test_compare_gives_a_large_fall_as_a_factor(jobwarden, tmp_path):
    for name, value in (("a", 500), ("b", 1)):
        samples = write_samples(tmp_path / "s.csv", {("n1", "x", ""): value})
        jobwarden.json("import", samples, "--job-id", name)
    assert "÷ 500" in jobwarden.call("compare", "a", "b").stdout
    assert "\N{MULTIPLICATION SIGN} 500" in jobwarden.call("compare", "b", "a").stdout


def test_every_plan_gives_what_reading_all_jobs_would(jobwarden, any_store, tmp_path):
    """Enough jobs that some tests pass too many for a list of keys, and others do not."""
    jobwarden.json("import", write_samples(tmp_path / "one.csv", {("n1", "x", ""): 1}))
    add_many_jobs(any_store, 7000, ["ipc"])
    everything = table(jobwarden, "jobs", "--sort", "ipc")
    assert len(everything) == 7001

    def figure(name):
        return lambda row: float(row[name]) if row[name] else None

    ipc = figure("ipc")
    means = {
        row["id"]: figure("ipc.mean")(row) for row in table(jobwarden, "jobs", "--sort", "ipc.mean")
    }

    def mean(row):
        return means[row["id"]]

    filters = {
        "": lambda row: True,
        "--state completed --cluster many": lambda row: row["state"] == "completed",
        "--user u7 --state completed": lambda row: row["user"] == "u7",
        "--finding stall": lambda row: row["findings"] == "stall",
        "--where ipc>0.02": lambda row: (ipc(row) or 0) > 0.02,
        "--where ipc>0.9,nodes>1": lambda row: (ipc(row) or 0) > 0.9 and row["nodes"] != "1",
        # No recent job passes, and each test passes too many on its own.
        "--where ipc>0.02,ipc.mean>0 --end 2026-01-09T08:00": lambda row: (
            (ipc(row) or 0) > 0.02 and mean(row) > 0 and row["start"] <= "2026-01-09T08:00:00Z"
        ),
        "--start 2026-01-06T12:00": lambda row: row["end"] >= "2026-01-06T12:00",
    }
    orders = {
        "start": lambda row: row["start"],
        "kwh": figure("total_j"),
        "ipc": ipc,
        "ipc.mean": mean,
    }
    for options, passes in filters.items():
        chosen = sorted(filter(passes, everything), key=orders["start"], reverse=True)
        for name, key in orders.items():
            known = sorted((row for row in chosen if key(row) is not None), key=key, reverse=True)
            expected = [row["id"] for row in known + [row for row in chosen if key(row) is None]]
            found = ids(jobwarden, *options.split(), "--sort", name, "--limit", 6500)
            assert found == expected[:6500], (options, name)
    assert "first 100" in jobwarden.call("jobs").stdout


def test_a_reader_of_a_server_lists_only_their_own_jobs(jobwarden, postgres, tmp_path):
    store = postgres.new_database()
    samples = write_samples(tmp_path / "one.csv", {("n1", "x", ""): 1})
    for user in ("reads_own", "other"):
        jobwarden.json("import", samples, "--store", store, "--user", user, "--job-id", user)
    query(store, "CREATE ROLE reads_own LOGIN IN ROLE pg_read_all_data")
    as_reader = ("--store", store.replace("user=test", "user=reads_own"))
    assert ids(jobwarden, *as_reader) == ["reads_own"]
    assert ids(jobwarden, *as_reader, "--user", "other") == []
    assert ids(jobwarden, "--store", store) == ["other", "reads_own"]

    add_many_jobs(store, 2000, ["ipc"])
    query(store, "UPDATE job SET user_name = 'reads_own' WHERE user_name = 'u7'")
    for options in ("--sort ipc", "--sort kwh --reverse", "--where ipc>0.5", "--sort ipc.mean"):
        expected = ids(jobwarden, "--store", store, "--user", "reads_own", *options.split())
        assert 0 < len(expected) < 12
        assert ids(jobwarden, *as_reader, *options.split()) == expected


def test_hostile_text_reaches_no_terminal_spreadsheet_or_sql(jobwarden, any_store, tmp_path):
    series = {(HOSTILE_NAME, "cpu_usage_user", ""): 0, ("n2", "cpu_usage_user", ""): 90}
    samples = write_samples(tmp_path / "s.csv", {**series, ("n2", HOSTILE_NAME, ""): 1})
    labels = [word for name in ("job-id", "user", "project") for word in (f"--{name}", HOSTILE)]
    assert jobwarden.json("import", samples, *labels)["job"]["id"] == HOSTILE
    tables = [
        ["jobs", "--sort", HOSTILE_NAME, "--user", HOSTILE],
        ["usage", "--by", "project"],
        ["compare", HOSTILE, "last"],
    ]
    for arguments in [*tables, ["report", HOSTILE]]:
        for form in ([], ["--json", "-"]):
            done = jobwarden.call(*arguments, *form)
            assert "=</script>" in done.stdout
            assert not {"\x1b", "\x9b"} & set(done.stdout + done.stderr)
    for arguments in tables:
        rows = csv.reader(io.StringIO(jobwarden.call(*arguments, "--csv", "-").stdout))
        cells = [cell for row in rows for cell in row if "script" in cell]
        assert cells
        assert all(cell.startswith("'" + HOSTILE_NAME) for cell in cells)
    assert ids(jobwarden, "--finding", "' OR '1'='1") == []


@pytest.mark.parametrize("separator", ",;")
def test_no_formula_starts_a_cell_whichever_separator_is_taken(jobwarden, tmp_path, separator):
    samples = write_samples(tmp_path / "s.csv", {("n1", "x", ""): 1})
    names = ["+1", " -1", "@SUM(1)", "\t=1", "a\r\n=1", "a;=1;b", 'a;"=1";b', "a,=1"]
    for name in names:
        jobwarden.json("import", samples, f"--job-id={name}", f"--user={name}")
    for command in ("jobs", "usage"):
        text = jobwarden.call(command, "--csv", "-").stdout
        rows = list(csv.reader(io.StringIO(text), delimiter=separator))
        assert len(rows) == len(names) + 1
        cells = [cell for row in rows for cell in row]
        assert [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))] == []


def test_bytes_that_are_not_utf8_are_stored_and_shown(jobwarden, any_store, tmp_path):
    name = os.fsdecode(b"caf\xe9\x9b2J")
    samples = write_samples(tmp_path / "s.csv", {("n1", "x", ""): 1})
    jobwarden.json("import", samples, "--job-id", name, "--user", name)
    # `call` decodes strictly, so a raw byte in the output fails here.
    for command in (["report", name], ["report", name, "--html", "-"], ["jobs"], ["usage"]):
        assert "caf??2J" in jobwarden.call(*command).stdout, command
    assert ids(jobwarden, "--user", name) == ["caf??2J"]


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("jobs --where ipc", "'ipc<0.5'"),
        ("jobs --where user>3", "a number"),
        ("jobs --where ipc<nan", "a number"),
        ("jobs --json - --csv -", "both"),
        ("usage --by node", "user, project, month, partition"),
        ("usage --start 2026-02-01 --end 2026-01-01", "after"),
    ],
)
def test_a_bad_choice_is_one_line(jobwarden, arguments, word):
    one_line_error(jobwarden.call(*arguments.split()), word)


def test_a_mistyped_name_is_pointed_out(jobwarden):
    assert "'icp' is neither" in jobwarden.call("jobs", "--sort", "icp").stderr
    assert "'idel_gpu' is not a rule" in jobwarden.call("jobs", "--finding", "idel_gpu").stderr
