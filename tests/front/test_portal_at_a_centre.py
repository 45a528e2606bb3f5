"""The portal behind a sign-in proxy: each sees what is theirs, and nothing else."""

import base64
import hashlib
import os
import shutil
import stat
import tempfile
from pathlib import Path

import psycopg2
import pytest
from harness import TESTS, require, wait_for
from made_up_centre import add_gpus, backfill, sacct_row
from made_up_jobs import write_samples
from portal import SitePortal, ask
from postgres import sql

JOBS = {"101": ("ada", "physics"), "202": ("bob", "physics"), "303": ("cy", "maths")}
SEEN = {"ada": {"101"}, "bob": {"101", "202"}, "cy": {"303"}, "support": set(JOBS), "new": set()}


@pytest.fixture
def sockets():
    """A socket's path must be short."""
    with tempfile.TemporaryDirectory(prefix="jw-") as folder:
        yield Path(folder)


def start(jobwarden, sockets, *options):
    return SitePortal(jobwarden, sockets / "portal.sock", "--auditors", "support, root", *options)


@pytest.fixture
def portal(jobwarden, any_store, sockets):
    assert jobwarden.call("db", "migrate").returncode == 0
    for job, (user, project) in JOBS.items():
        samples = write_samples(
            jobwarden.folder / "s.csv", {(f"node{job}", "gpu_utilization", 0): 0}
        )
        jobwarden.json("import", samples, "--job-id", job, "--user", user, "--project", project)
    assert jobwarden.call("access", "grant", "--project", "physics", "bob").returncode == 0
    return start(jobwarden, sockets)


def test_anothers_job_is_a_404_by_every_address_and_in_no_total(portal):
    links = {link[8:11]: link for link in portal.get("support", "").links("job?")}
    for user, seen in SEEN.items():
        assert {one["job"]["id"] for one in portal.get(user, "api/jobs").json} == seen
        assert sum(row["jobs"] for row in portal.get(user, "api/usage").json) == len(seen)
        assert portal.get(user, "nodes").status == (200 if user == "support" else 404)
        for job, (owner, project) in JOBS.items():
            addresses = [
                links[job],
                f"job?job={job}",
                f"api/jobs/{job}",
                f"compare?job={job}&job={job}",
                f"stretch?job={job}&from=0&to=9",
            ]
            for address in addresses:
                answer = portal.get(user, address)
                assert answer.status == (200 if job in seen else 404), (user, address)
                if job not in seen:
                    assert answer.text == portal.get(user, address.replace(job, "999")).text
            for question in (
                f"user={owner}",
                f"q={owner}",
                f"q={job}",
                f"nodes=node{job}",
                f"project={project}&sort=gpu_utilization",
            ):
                for page in ("", "usage"):
                    assert (links[job] in portal.get(user, f"{page}?{question}").links("job?")) == (
                        job in seen
                    ), (user, page, question)
                assert (f"\n{owner}," in portal.get(user, f"usage.csv?{question}").text) == (
                    job in seen
                )
    assert portal.get("cy", "api/jobs/last").json["job"]["id"] == "303"


def test_the_header_is_needed_once_and_the_socket_is_the_groups_alone(portal, jobwarden, sockets):
    twice = [("X-Remote-User", "support"), ("x-remote-user", "ada")]
    for headers in ([], [("X-Remote-User", "")], [("X_Remote_User", "support")], twice):
        assert ask(portal.socket, "/api/jobs", headers).status == 401
    assert portal.get("ada' OR '1'='1", "api/jobs").json == []
    assert stat.S_IMODE(portal.socket.stat().st_mode) == 0o660
    assert jobwarden.call("access", "revoke", "--project", "physics", "bob").returncode == 0
    assert len(portal.get("bob", "api/jobs").json) == 1

    portal.run.process.kill()
    portal.run.wait()
    assert start(jobwarden, sockets).get("ada", "").status == 200


def test_postgresql_holds_the_portals_role_to_the_viewer(site, sockets):
    add_gpus(site, "ada", range(61), [(lambda minute: 99 if minute == 30 else 0, 30, 200)])
    backfill(
        site,
        *(sacct_row(site, job, 0, 60, User=user, NodeList=user) for job, (user, _) in JOBS.items()),
    )
    site.call("worker", "--once", "--settle-seconds", 0)
    login = site.url_of("a_portal", "portal")
    acting = "SET LOCAL ROLE jobwarden_portal; SET LOCAL jobwarden.viewer = 'ada'; "
    assert sql(login, acting + "SELECT job_id FROM job") == [("101",)]
    assert sql(login, acting + "SELECT count(DISTINCT job_key) FROM job_node") == [(1,)]
    assert sql(login, "SELECT job_id FROM job") == []
    reader = site.url_of("cy", "reader")
    assert sql(
        reader, "SET jobwarden.viewer = 'ada'; SET jobwarden.sees_all = on; SELECT job_id FROM job"
    ) == [("303",)]
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        sql(reader, acting)

    portal = start(site.jobwarden, sockets, "--store", login)
    assert "Last backfill" in portal.get("support", "nodes").text
    finer = portal.get("ada", "stretch?job=101&from=1500&to=2100").json
    assert finer["seconds"] == 600
    # Were the portal's own filter to fail, the server would still hide the job.
    site.sql("CREATE POLICY hidden ON job AS RESTRICTIVE USING (viewer_name() <> 'ada')")
    assert (portal.get("ada", "api/jobs").json, len(portal.get("cy", "api/jobs").json)) == ([], 1)


def test_the_shipped_nginx_configuration(jobwarden, sockets):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    require(nginx, "nginx")
    samples = write_samples(jobwarden.folder / "s.csv", {("n1", "mem_free", ""): 1})
    jobwarden.json("import", samples, "--job-id", "a/1", "--user", "ada")
    portal = start(jobwarden, sockets)
    digest = base64.b64encode(hashlib.sha1(b"word").digest()).decode()
    (sockets / "people").write_text(f"ada:{{SHA}}{digest}\nbob:{{SHA}}{digest}\n")
    shipped = (TESTS.parent / "integrations/nginx/jobwarden.conf").read_text()
    shipped = shipped.replace("/run/jobwarden-portal/portal.sock", str(portal.socket))
    shipped = shipped.replace("/etc/nginx/jobwarden.htpasswd", str(sockets / "people"))
    temporary = "".join(
        f"{kind}_temp_path {sockets};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    proxy = sockets / "nginx.sock"
    (sockets / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {sockets}/pid; events {{}}\n"
        f"http {{ access_log off; {temporary} server {{ listen unix:{proxy};\n{shipped} }} }}"
    )
    jobwarden.launch([nginx, "-e", "stderr", "-c", sockets / "nginx.conf"])
    wait_for((sockets / "pid").exists, "nginx")

    def get(user, page, *more):
        signed = ("Authorization", "Basic " + base64.b64encode(f"{user}:word".encode()).decode())
        return ask(proxy, f"/jobwarden/{page}", [signed, *more])

    first = get("ada", "")
    (link,) = first.links("job?")
    assert not first.links("/")
    assert [get("ada", page).status for page in (link, "portal.css", "api/jobs/a%2F1")] == [200] * 3
    assert get("bob", link, ("X-Remote-User", "support")).status == 404
    assert ask(proxy, "/jobwarden/", [("X-Remote-User", "support")]).status == 401
