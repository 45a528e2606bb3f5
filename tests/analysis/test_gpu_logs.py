"""Which card and which time each row of an nvidia-smi log is of."""

import pytest
from harness import one_line_error

T = 1767607200


def log(columns, *rows):
    lines = [f"{columns}, power.draw [W]", *(", ".join(map(str, row)) for row in rows)]
    return "".join(f"{line}\n" for line in lines)


def card(start, *watts, uuid=None, index=0):
    """One reading every ten seconds."""
    named = [uuid] if uuid else []
    rows = [(f"{T + start + 10 * at:.3f}", index, *named, w) for at, w in enumerate(watts)]
    return log("timestamp, index" + (", uuid" if uuid else ""), *rows)


def counts(report):
    power = report["metrics"]["gpu_power"]
    return len(report["job"]["nodes"]), power["series"], report["energy"]["gpu_j"]


@pytest.mark.parametrize("uuids", [(None, None), ("GPU-a", "GPU-a"), ("GPU-a", "GPU-b")])
def test_logs_that_follow_each_other_are_of_one_card_at_a_time(read, uuids):
    first, second = card(0, 100, 100, uuid=uuids[0]), card(20, 300, 300, uuid=uuids[1])
    for texts in ([first, second], [second, first], [first + second], [second + first]):
        assert counts(read(*texts)) == (1, 1, 6000)


@pytest.mark.parametrize("uuid", [None, "GPU-a"])
def test_a_copy_counts_once_even_if_it_is_older(read, uuid):
    whole, older = card(0, 100, 200, 300, uuid=uuid), card(0, 100, 200, uuid=uuid)
    for texts in ([whole, older], [older, whole], [older + whole]):
        assert counts(read(*texts)) == (1, 1, 4000)


def test_hosts_at_the_same_time_stay_apart(read):
    assert counts(read(card(0, 100, 100), card(0, 100, 100))) == (2, 2, 2000)
    assert counts(read(card(0, 100, 300), card(0, 300, 100))) == (2, 2, 4000)
    joined = card(0, 100, 300, uuid="GPU-a") + card(0, 100, 300, uuid="GPU-b")
    assert counts(read(joined)) == (2, 2, 4000)
    assert counts(read(joined, options=["--nodes", "n1"])) == (1, 2, 4000)
    assert counts(read(card(0, 100), card(1, 100)))[:2] == (2, 2)


def test_a_card_keeps_its_series_when_its_index_changes(read):
    before, after = card(0, 100, 100, uuid="GPU-a", index=1), card(20, 300, 300, uuid="GPU-a")
    assert counts(read(before + after)) == (1, 1, 6000)


@pytest.mark.parametrize("uuid", ["GPU-0000-0000", "[N/A]", "GPU-redacted"])
def test_a_blanked_uuid_names_no_card(read, uuid):
    rows = [(T + time, index, uuid, 100) for time in (0, 10) for index in (0, 1)]
    assert counts(read(log("timestamp, index, uuid", *rows))) == (1, 2, 2000)


def test_telegraf_and_a_log_of_the_same_card(read):
    lines = "".join(
        f"nvidia_smi,host={host},index=0,uuid=GPU-{host} power_draw=100 {T + time}\n"
        for host in "ab"
        for time in (0, 20)
    )
    assert counts(read(lines, card(0, 200, 200, 200, uuid="GPU-b", index=3))) == (2, 2, 6000)


def test_a_log_beside_several_nodes_needs_one_in_its_name(jobwarden, tmp_path):
    (tmp_path / "mem.lp").write_text(f"mem,host=n1 free=1 {T}\nmem,host=n12 free=1 {T}\n")
    for name in ("gpu.csv", "gpu-n12.csv"):
        (tmp_path / name).write_text(card(0, 100, 100))
    one_line_error(jobwarden.call("aggregate", "mem.lp", "gpu.csv"), "gpu.csv names no node")
    assert counts(jobwarden.json("aggregate", "mem.lp", "gpu-n12.csv")) == (2, 1, 1000)


def test_what_could_be_one_card_or_two_is_refused(read):
    one, other = card(0, 100, 200), card(0.3, 300, 400)
    read(one + other, fails=["f0:5", "GPU 0", "several hosts"])
    read(one, other, options=["--nodes", "n1"], fails=["f0 and f1", "same time"])
    dmon = "#Date Time gpu pwr\n" + "".join(f"20260105 10:00:{s:02} 0 150\n" for s in range(11))
    read(one, dmon, fails=["one node or of two", "--nodes"])
    assert counts(read(one, dmon, options=["--nodes", "n1"])) == (1, 1, 1500)


def sweeps(cards, apart, step, count=5):
    return [
        (f"{T + sweep * step + place * apart:.3f}", 100 * (place + 1))
        for sweep in range(count)
        for place in range(cards)
    ]


@pytest.mark.parametrize(
    ("cards", "apart", "step", "count"),
    [
        (1, 0, 0.1, 5),
        (1, 0, 5, 5),
        (4, 0.001, 1, 1),
        (8, 0.03, 1, 5),
        (2, 0.004, 0.1, 30),
        (4, 0.02, 0.1, 30),
        (4, 0.6, 5, 10),
        (1, 0, 0.5, 40),
    ],
)
def test_cards_without_an_index_are_told_apart_by_their_place(read, cards, apart, step, count):
    power = read(log("timestamp", *sweeps(cards, apart, step, count)))["metrics"]["gpu_power"]
    assert (power["series"], power["mean"]) == (cards, pytest.approx(50 * (cards + 1)))


def test_only_the_last_sweep_may_lack_a_card(read):
    rows = sweeps(3, 0.02, 1)
    assert read(log("timestamp", *rows[:-1]))["means"] == {"gpu_power": 200}
    read(log("timestamp", *rows[:4], *rows[5:]), fails=["f0:5", "index or uuid"])


def test_sweeps_without_times_show_in_headers_and_names(read):
    assert counts(read(log("name", ("A", 1), ("A", 3)) * 3))[1] == 2
    assert counts(read(log("name", *[("A", 1), ("A", 1), ("B", 3)] * 3)))[1] == 3


@pytest.mark.parametrize(
    "date",
    [
        "Mon Jan  5 11:00:{} CET 2026",
        "Mon 05 Jan 2026 10:00:{} AM UTC",
        "Mon, 05 Jan 2026 12:00:{} +0200",
        "2026-01-05T10:00:{}+00:00",
        "17676072{}",
    ],
)
@pytest.mark.parametrize("form", ["{date}\n{sweep}", "{sweep}{date}\n"])
def test_a_loops_date_lines_give_the_times(jobwarden, date, form):
    sweep = log("index", (0, 100), (1, 300))
    text = "".join(form.format(date=date.format(s), sweep=sweep) for s in ("00", "30"))
    report = jobwarden.json("aggregate", "-", "--timezone", "Europe/Oslo", input=text)
    assert (report["job"]["start"], counts(report)) == ("2026-01-05T10:00:00Z", (1, 2, 12000))


def test_date_lines_that_give_no_times(read):
    date = "Mon Jan  5 10:00:{} CST 2026\n".format
    rows = log("index", (0, 100))
    read(date(10) + rows + date(20) + rows, fails=["f0:1", "'CST'", "--timezone"])
    assert read(date(10) + rows * 3 + date(20))["job"]["duration_s"] is None


UNTIMED = "# gpu pwr sm\n" + "0 100 0\n0 300 0\n" * 500


def test_rows_without_times_give_no_duration_energy_or_finding(jobwarden, any_store):
    report = jobwarden.json("import", "-", "--job-id", "u", "--start", T, input=UNTIMED)
    assert report == jobwarden.json("report", "u")
    assert report["metrics"]["gpu_power"]["mean"] == pytest.approx(200)
    assert (report["job"]["duration_s"], report["findings"]) == (None, [])
    assert set(report["energy"].values()) == {None}
    assert (report["usage"]["node_hours"], report["usage"]["gpu_hours"]) == (None, None)
    text = jobwarden.call("report", "u").stdout
    assert "do not say how long" in text
    assert "kWh" not in text
    (usage,) = jobwarden.json("usage", "--start", T - 10, "--end", T + 10)
    assert (usage["jobs"], usage["node_hours"], usage["gpu_hours"]) == (1, None, None)
    assert jobwarden.json("jobs", "--where", "duration_s<60") == []


def test_rows_without_times_do_not_stretch_a_job_that_has_them(read):
    report = read(UNTIMED, f"mem,host=n1 free=1 {T}\nmem,host=n1 free=1 {T + 600}\n")
    assert (report["job"]["duration_s"], report["energy"]["gpu_j"]) == (600, None)
    assert report["means"]["gpu_power"] == pytest.approx(200)
    assert report["findings"] == []


def test_dcgm_with_date_lines_mig_and_fractions(read):
    sweep = (
        "#Entity SMACT POWER\nID  W\nGPU 0  0.{}  100.0\nGPU-I 3  0.900  N/A\nSwitch 1 N/A N/A\n"
    )
    report = read("".join(f"{T + 10 * at}\n" + sweep.format(at + 2) for at in range(3)))
    assert report["means"] == pytest.approx({"gpu_sm_activity": 30, "gpu_power": 100})
    assert counts(report) == (1, 1, 2000)


def test_the_mem_of_amd_smi_monitor_is_no_temperature(read):
    rows = "".join(f"{T + at},0,300,70,55,90,40\r\n" for at in range(2))
    text = "timestamp,gpu,power_usage,hotspot_temperature,memory_temperature,gfx,mem\r\n" + rows
    assert read("'CTRL' + 'C' to stop watching output:\n" + text)["means"] == {
        "gpu_power": 300,
        "gpu_temperature": 70,
        "gpu_memory_temperature": 55,
        "gpu_utilization": 90,
    }


def test_drawn_tables_with_mig_and_what_a_card_does_not_report(read):
    table = """Mon Jan  5 10:00:0{} 2026
+--------------------------------------------------------+
| NVIDIA-SMI 470.57.02    Driver Version: 470.57.02      |
|---------------------------+-----------------+----------+
| GPU  Name                 | Bus-Id          | Volatile |
|===========================+=================+==========|
|   0  A100             On  | 00000000:31:00.0|       On |
| N/A   31C  P0  N/A / 300W | 39MiB / 819MiB  | N/A  Def |
+---------------------------+-----------------+----------+
|   1  A100             On  | 00000000:32:00.0|       On |
|ERR!   41C  P0   42W/ 300W |  Not Supported  |  7%  Def |
+---------------------------+-----------------+----------+

+--------------------------------------------------------+
| MIG devices:                                           |
+---------------------------+-----------------+----------+
|  0    1   0   0           | 500MiB / 600MiB | 42     0 |
|                           | 700MiB / 800MiB |          |
+---------------------------+-----------------+----------+
"""
    report = read(table.format(0) + table.format(5))
    assert report["means"] == pytest.approx(
        {
            "gpu_temperature": 36,
            "gpu_power": 42,
            "gpu_power_limit": 300,
            "gpu_utilization": 7,
            "gpu_memory_used": 39 * 2**20 / 1e9,
            "gpu_memory_total": 819 * 2**20 / 1e9,
        }
    )
