"""What a centre's support asks: which nodes are bad, and whether the accounting works."""

import pytest
from harness import strict_json, wait_for
from made_up_centre import add_gpus, backfill, sacct_row

SOUND = (95, 70, 1400)


def test_repeat_offenders_stand_out_against_their_own_type(site):
    cards = {f"a{number}": [SOUND, SOUND] for number in range(1, 6)}
    cards["a2"] = [SOUND, (95, 84, 1400)]
    cards["a3"] = [(95, 70, 1100), SOUND]
    cards["a5"] = [SOUND, (0, 30, 200)]  # Idle, which is its user's doing.
    cards |= {"b1": [(95, 85, 1900)], "b2": [(95, 86, 1900)]}
    rows = []
    for node, its_cards in cards.items():
        add_gpus(site, node, range(41), its_cards)
        for turn in range(4):
            state = "FAILED" if node == "a4" or (node, turn) == ("a1", 0) else "COMPLETED"
            state = "OUT_OF_MEMORY" if node == "b1" else state
            columns = {"NodeList": node, "State": state, "User": f"user{turn}"}
            rows.append(sacct_row(site, len(rows) + 1, 10 * turn, 10 * turn + 10, **columns))
    backfill(site, *rows)
    site.jobwarden.call("worker", "--once", "--settle-seconds", 0)

    nodes = {node["node"]: node for node in site.jobwarden.json("nodes")}
    assert (
        set(list(nodes)[:3])
        == {name for name in nodes if nodes[name]["concerns"]}
        == {"a2", "a3", "a4"}
    )
    assert [gpu["excess_heat_c"] for gpu in nodes["a2"]["gpus"]] == [0, 14]
    assert nodes["a3"]["speed_percent"] == pytest.approx(100 * 1100 / 1400)
    assert nodes["a4"]["failed_job_ids"] == ["16", "15", "14", "13"]
    text = site.call("nodes").stdout
    assert "GPU 1 is 14 °C hotter" in text
    assert "4 of its 4 jobs failed (4 users)" in text
    assert len(site.call("nodes", "--csv", "-", "--limit", 1).stdout.splitlines()) == 4
    listed = site.jobwarden.json("jobs", "--nodes", "a[1,4]", "--state", "failed")
    assert sorted(int(one["job"]["id"]) for one in listed) == [1, 13, 14, 15, 16]

    config = site.folder / "types.toml"
    config.write_text('[node_type.all]\nnodes = ["a[1-5]", "b[1-2]"]\n')
    as_one_type = site.jobwarden.json("nodes", "--config", config)
    assert {node["node"] for node in as_one_type if node["excess_heat_c"] > 8} == {"a2", "b1", "b2"}


def test_a_fault_counts_for_its_card_unless_the_program_caused_it(site):
    for job, xid in ((1, 79), (2, 31)):
        gauges = {"gpu_fault 1": lambda _, xid=xid: xid, "gpu_fault_age 1": lambda _: 5}
        site.add_samples(f"n{job}", [5], gauges=gauges)
        backfill(site, sacct_row(site, job, 0, 10, NodeList=f"n{job}"))
    site.drain()
    worst, other = site.jobwarden.json("nodes")
    assert (worst["node"], worst["concerns"], other["faults"]) == ("n1", ["GPU 1 had 1 fault"], 0)


def test_the_faults_of_a_card_without_nvml_are_unknown(site):
    add_gpus(site, "nvidia", range(11), [SOUND])
    site.add_samples("amd", range(11), gauges={"gpu_utilization 0": lambda _: 95})
    backfill(site, sacct_row(site, 1, 0, 10, NodeList="nvidia,amd"))
    site.drain()
    faults = {node["node"]: node["faults"] for node in site.jobwarden.json("nodes")}
    assert faults == {"nvidia": 0, "amd": None}


def health(site, *options):
    store = site.url_of("an_auditor", "auditor")
    done = site.jobwarden.call("health", "--json", "-", "--store", store, *options)
    report = strict_json(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report


def test_a_silent_agent_is_named_with_or_without_a_worker(site):
    assert health(site)["problems"] == ["no agent, hook or backfill has reached this store"]
    first, _ = site.agent("n1"), site.agent("n2")
    site.await_samples("n1", "n2")
    assert (health(site)["agents"], health(site)["ok"]) == (2, True)
    first.process.terminate()
    first.wait()
    silent = lambda: [one["node"] for one in health(site, "--silent-seconds", 2)["silent_agents"]]  # noqa: E731
    wait_for(lambda: silent() == ["n1"], "the silence")
    site.drain()
    wait_for(lambda: silent() == ["n1"], "the same after the worker")
    assert health(site, "--nodes", "n[1-3]")["silent_agents"] == [
        {"node": "n3", "last_sample": None}
    ]
    assert "n3 (never)" in site.jobwarden.call("health", "--nodes", "n3").stdout


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        ("INSERT INTO sample_loss VALUES ('n1', now(), now(), 7)", "dropped samples"),
        ("UPDATE last_backfill SET time = time - interval '61 min'", "the backfill last ran"),
        ("UPDATE last_hook SET time = time - interval '2 hours'", "no hook has been heard"),
        ("UPDATE job_notice SET taken_in = false, arrived = 'epoch'", "no worker has taken in"),
        (
            "INSERT INTO work_queue (task, scheduled_key, queued, last_error)"
            " VALUES ('file', 1, now() - interval '11 min', 'disk full')",
            "it failed: disk full",
        ),
    ],
)
def test_each_thing_that_can_be_wrong(site, damage, problem):
    site.job(1, 0, 10)
    backfill(site, sacct_row(site, 1, 0, 10))
    site.drain()
    sound = health(site)
    assert sound["ok"]
    assert sound["last_hook"]
    assert sound["last_backfill"]
    site.sql(damage)
    (found,) = health(site)["problems"]
    assert problem in found


def test_jobs_without_samples_show_agents_that_never_started(site):
    backfill(site, *(sacct_row(site, job, 10 * job, 10 * job + 9) for job in range(5)))
    site.drain()
    assert health(site)["problems"] == ["none of the latest 5 jobs has any samples"]
