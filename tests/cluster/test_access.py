"""What a project's leader may read."""

import psycopg2
import pytest
from harness import one_line_error
from postgres import sql

RELATIONS = ("job", "job_metrics", "job_samples", "job_accounting")


def add_jobs(site, *worker_options):
    site.add_samples("n1", range(-1, 32), gauges={"mem_free": lambda minute: 10**9})
    site.job("1", 0, 10, "--project", "climate", user="daemon")
    site.job("2", 10, 20, "--project", "chemistry", user="daemon")
    site.job("3", 20, 30, "--project", "chemistry", user="nobody")
    site.drain(*worker_options)


def ids_in(url, relation):
    return "".join(row[0] for row in sql(url, f"SELECT DISTINCT job_id FROM {relation} ORDER BY 1"))


def test_a_leader_reads_the_projects_jobs_until_that_is_revoked(site):
    add_jobs(site)
    url = site.url_of("nobody", "reader")

    def assert_sees(ids):
        assert [ids_in(url, relation) for relation in RELATIONS] == [ids] * len(RELATIONS)
        listed = site.jobwarden.json("jobs", "--store", url, "--sort", "id")
        assert "".join(report["job"]["id"] for report in listed) == ids
        assert sum(row["jobs"] for row in site.jobwarden.json("usage", "--store", url)) == len(ids)
        shown = [site.jobwarden.call("report", job, "--store", url).stdout for job in "123"]
        assert ["mem_free" in text for text in shown] == [job in ids for job in "123"]

    site.call("access", "grant", "--project", "chemistry", "somebody-else")
    assert_sees("3")
    site.call("access", "grant", "--project", "climate", "nobody")
    assert_sees("13")
    assert sql(url, "SELECT * FROM project_leader") == [("climate", "nobody")]
    assert len(site.jobwarden.json("jobs", "--store", url, "--user", "daemon")) == 1

    own_grant = ("access", "grant", "--project", "chemistry", "nobody", "--store", url)
    one_line_error(site.jobwarden.call(*own_grant), "permission denied")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        sql(url, "UPDATE project_leader SET project = 'chemistry'")

    site.call("access", "revoke", "--project", "climate", "nobody")
    assert_sees("3")


def test_grants_reach_an_accounting_database_that_is_apart(site, postgres):
    accounting = postgres.new_database()
    site.call("db", "migrate", "--accounting", accounting)
    as_worker = ("--accounting", f"{accounting}&user=a_worker")
    add_jobs(site, *as_worker)
    site.url_of("nobody", "reader")
    site.call("access", "grant", "--project", "climate", "nobody", "--accounting", accounting)
    assert ids_in(f"{accounting}&user=nobody", "job_accounting") == "13"
    site.call("access", "revoke", "--project", "climate", "nobody")
    site.drain(*as_worker)
    assert ids_in(f"{accounting}&user=nobody", "job_accounting") == "3"


def test_grants_are_listed(jobwarden, any_store):
    def listed(*options):
        return jobwarden.call("access", "list", *options).stdout.split()[2:]

    assert jobwarden.call("access", "list").stdout == "No grants.\n"
    for project, name in [("b", "o'hara"), ("a", "ada"), ("a", "ada")]:
        assert jobwarden.call("access", "grant", "--project", project, name).returncode == 0
    assert listed() == ["a", "ada", "b", "o'hara"]
    assert listed("--project", "b") == ["b", "o'hara"]
    one_line_error(jobwarden.call("access", "revoke", "--project", "b", "ada"), "has no grant")
    one_line_error(jobwarden.call("access", "grant", "ada"), "--project")
