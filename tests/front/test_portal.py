"""The portal of one person: who gets in, what it answers, and what it outlasts."""

import contextlib
import os
import select
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

from harness import one_line_error, require, wait_for
from made_up_jobs import HOSTILE, add_many_jobs, query, write_samples
from portal import OwnPortal, ask, connect
from postgres import Postgres

PAGES = ("", "usage", "usage.csv", "nodes", "api/jobs", "api/usage", "portal.js")


def import_job(jobwarden, job, *options):
    series = {("n1", "gpu_utilization", 0): 90, ("n1", "gpu_utilization", 1): 0}
    samples = write_samples(jobwarden.folder / "job.csv", series)
    jobwarden.json("import", samples, "--job-id", job, *options)


def test_without_the_token_or_with_a_foreign_host_there_is_only_a_refusal(jobwarden):
    import_job(jobwarden, "secret-job")
    portal = OwnPortal(jobwarden)
    assert portal.address.startswith("http://127.0.0.1:")
    assert OwnPortal(jobwarden).token != portal.token
    for page in (*PAGES, "job?job=last", "api/jobs/last", "nowhere"):
        joint = "&" if "?" in page else "?"
        for path, headers in (
            (f"/{page}", []),
            (f"/{page}{joint}token={portal.token[:-1]}", []),
            (f"/{page}", [("Cookie", f"jobwarden-{portal.port}=")]),
            (f"/{page}{joint}token={portal.token}", [("Host", "localhost.example.org")]),
            (f"/{page}", [("X-Remote-User", "root")]),
        ):
            refused = ask(portal.port, path, headers)
            assert (refused.status, refused.headers["Set-Cookie"]) == (403, None)
            assert "secret" not in refused.text

    # As through ssh -L, which may give another port.
    first = ask(portal.port, f"/?token={portal.token}", [("Host", "localhost:9")])
    assert portal.token not in first.text
    cookie = first.headers["Set-Cookie"].partition(";")[0]
    assert "secret-job" in ask(portal.port, "/", [("Cookie", cookie)]).text
    assert portal.token not in cookie
    assert portal.get("", method="POST").status == 405
    one_line_error(jobwarden.call("serve", "--user-header", "X-Remote-User"), "needs --socket")
    one_line_error(jobwarden.call("serve", "--port", portal.port), "in use")


def test_the_cookie_is_of_no_use_to_another_user_of_the_machine(jobwarden):
    require(os.geteuid() == 0, "root")
    portal = OwnPortal(jobwarden)
    cookie = [("Cookie", portal.get(f"?token={portal.token}").headers["Set-Cookie"].split(";")[0])]
    assert ask(portal.port, "/", cookie).status == 200
    os.seteuid(65534)
    try:
        assert ask(portal.port, "/", cookie).status == 403
    finally:
        os.seteuid(0)


def test_the_api_gives_the_commands_json(jobwarden):
    odd = f"a/b?&#% {HOSTILE}"
    for job in ("1", odd):
        import_job(jobwarden, job, "--project", job[:3], "--user", "ada")
    portal = OwnPortal(jobwarden)
    assert portal.get("api/jobs?sort=id&reverse=1").json == jobwarden.json(
        "jobs", "--sort", "id", "--reverse"
    )
    assert portal.get("api/jobs?limit=1&page=2").json == jobwarden.json("jobs")[1:]
    assert portal.get("api/jobs/" + urllib.parse.quote(odd, safe="")).json == jobwarden.json(
        "report", odd
    )
    assert portal.get("api/usage?by=project,user").json == jobwarden.json(
        "usage", "--by", "project,user"
    )
    assert (
        portal.get("usage.csv?month=2026-01").text == jobwarden.call("usage", "--csv", "-").stdout
    )
    assert [portal.get(link).status for link in portal.get("").links("job?")] == [200, 200]
    assert (portal.get("api/jobs/2").status, portal.get("api/jobs?state=gone").status) == (404, 400)
    assert "expected one of" in portal.get("api/jobs?state=gone").json["error"]
    for page in (
        "?page=0",
        "?where=x",
        "usage?month=9",
        "compare?job=1",
        "stretch?job=1&from=5&to=1",
    ):
        assert portal.get(page).status == 400, page


def test_a_mistyped_filter_is_refused(jobwarden):
    portal = OwnPortal(jobwarden)
    for page in ("api/jobs?usr=ada", "api/usage?month=2026-11", "api/jobs/7?user=ada"):
        assert "is no parameter" in portal.get(page).json["error"]
    assert portal.get(f"api/jobs?user=ada&token={portal.token}").json == []


def test_a_name_that_nothing_has_is_refused(jobwarden):
    import_job(jobwarden, "first")
    add_many_jobs(jobwarden.store, 3, ["our_own"])
    portal = OwnPortal(jobwarden)
    for choice in ("sort=ipx", "where=ipx<1", "finding=ipx"):
        answer = portal.get(f"api/jobs?{choice}")
        assert (answer.status, "'ipx'" in answer.json["error"]) == (400, True)
    assert portal.get("api/jobs?where=our_own>1e30").json == []
    assert portal.get("api/jobs?sort=our_own.median_stddev").status == 200
    assert "is not a rule" in portal.get("?finding=ipx").text
    assert "'ipx'" in jobwarden.call("usage", "--where", "ipx>0").stderr
    assert "'ipx'" in jobwarden.call("jobs", "--sort", "ipx", "--json", "-").stderr


def test_usage_opens_on_the_month_in_which_the_last_job_ended(jobwarden):
    import_job(jobwarden, "long")
    query(jobwarden.store, "UPDATE job SET start_ns = start_ns - 864000000000000")
    assert "in 2026-01" in OwnPortal(jobwarden).get("usage").text


def test_faults_that_nobody_looked_for_are_unknown(jobwarden):
    import_job(jobwarden, "logged")
    assert [node["faults"] for node in jobwarden.json("nodes")] == [None]
    assert "n1: no data" in OwnPortal(jobwarden).get("nodes?colour=faults").text


def test_pages_and_search(jobwarden):
    import_job(jobwarden, "first")
    add_many_jobs(jobwarden.store, 120, ["ipc"])
    assert jobwarden.start("--name", "Big-ResNet", "--tag", "lr=0.1", command=["true"]).wait() == 0
    portal = OwnPortal(jobwarden)
    pages = [portal.get(f"?page={page}").links("job?") for page in (1, 2, 3)]
    assert [len(page) for page in pages] == [50, 50, 22]
    assert len({link for page in pages for link in page}) == 122
    for text, count in (
        ("j7", 1),
        ("u7", 11),
        ("u7&user=u7", 1),
        ("irst", 1),
        ("p3", 10),
        ("resnet", 1),
        ("lr%3D0.1", 1),
        ("%25", 0),
    ):
        assert len(portal.get(f"?q={text}").links("job?")) == count, text


def test_people_at_once_get_the_same_answers(jobwarden):
    for job in "ab":
        import_job(jobwarden, job)
    portal = OwnPortal(jobwarden)
    pages = (*PAGES, "job?job=a", "compare?job=a&job=b", "api/jobs/b")
    with ThreadPoolExecutor(8) as people:
        together = list(people.map(lambda page: portal.get(page).text, pages * 4))
    assert together == [portal.get(page).text for page in pages] * 4
    assert {portal.get(page).status for page in pages} == {200}


def test_it_only_reads(jobwarden, trainer):
    portal = OwnPortal(jobwarden)
    assert "jobwarden run -- python train.py" in portal.get("").text
    assert [portal.get(page).status for page in PAGES] == [200] * len(PAGES)
    assert not jobwarden.store.parent.exists()

    run = jobwarden.start()
    trainer.await_start()
    state = lambda: [one["job"]["state"] for one in portal.get("api/jobs").json]  # noqa: E731
    wait_for(lambda: state() == ["running"], "the running job")
    run.process.kill()
    wait_for(lambda: state() == ["interrupted"], "the killed job")
    assert not jobwarden.store.exists()


def test_a_database_that_is_away_gives_a_clear_page_and_comes_back(jobwarden):
    with contextlib.closing(Postgres()) as server:
        jobwarden.env["JOBWARDEN_STORE"] = server.url() + "&password=hunter2"
        import_job(jobwarden, "kept")
        portal = OwnPortal(jobwarden)
        assert "kept" in portal.get("").text
        server.crash()
        away = portal.get("")
        assert (away.status, away.headers["Refresh"]) == (503, "5")
        assert "The database does not answer" in away.text
        assert "hunter2" not in away.text + portal.run.stderr
        assert portal.get("api/jobs").status == 503
        server.start()
        assert "kept" in portal.get("").text


def test_slow_and_large_requests_hold_up_nobody(jobwarden):
    portal = OwnPortal(jobwarden)
    assert portal.get("?q=" + "x" * 40_000).status in (414, 431)
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(connect(portal.port)) for _ in range(100)]
        for client in slow:
            client.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
        assert portal.get("").status == 200

        def is_cut_off():
            with contextlib.suppress(OSError):
                slow[0].sendall(b"x")
            return select.select([slow[0]], [], [], 0.2)[0]

        wait_for(is_cut_off, "the end of a request that trickles")
    portal.run.process.terminate()
    assert portal.run.wait() == 0
