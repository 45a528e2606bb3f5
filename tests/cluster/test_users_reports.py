"""Users read their jobs without a login to the database."""

import pytest
from harness import one_line_error
from made_up_centre import add_cgroup, add_gpus, backfill, sacct_row


@pytest.fixture
def user(site):
    """Calls a command as somebody who has only the site's config file."""
    add_gpus(site, "n1", range(41), [(0, 30, 200)])
    for job, first in ((2, 0), (21, 20)):
        add_cgroup(site, job, "n1", range(first, first + 21), lambda minute: 1 + minute)
        backfill(site, sacct_row(site, job, first, first + 20))
    site.drain("--publish-formats", "json,txt,html")
    config = site.folder / "site.toml"
    config.write_text(f'publish_dir = "{site.published}"\n')
    return {"JOBWARDEN_STORE": "", "JOBWARDEN_CONFIG": str(config)}


def test_report_jobs_and_compare_show_the_published_jobs(site, user):
    call, json = site.jobwarden.call, site.jobwarden.json
    published, _ = site.files()
    assert json("report", 2, env=user) == published
    assert {"job_memory", "job_cpu_cores"} <= published["metrics"].keys()
    assert json("report", "last", env=user)["job"]["id"] == "21"
    assert [one["job"]["id"] for one in json("jobs", "--limit", 1, env=user)] == ["21"]
    assert [one["job"]["id"] for one in json("jobs", "--where", "job_memory<20", env=user)] == ["2"]
    assert json("compare", 2, 21, env=user)["b"]["id"] == "21"
    assert "a few minutes after its end" in site.jobwarden.call("report", 3, env=user).stderr
    assert "your own store alone" in site.jobwarden.call("usage", env=user).stderr
    one_line_error(call("report", 3, env=user), "no job")

    (text,), (page,) = (site.published.glob(f"root/2-*.{ending}") for ending in ("txt", "html"))
    assert call("report", 2, env=user).stdout == text.read_text()
    assert call("report", 2, "--html", "-", env=user).stdout == page.read_text()
    assert '"metric":"job_memory"' in page.read_text()


def test_what_is_not_published_is_in_no_file(site, user):
    site.call("job", "recompute", "--user", "root")
    site.drain("--publish-metrics", "job_memory")
    assert {path.suffix for path in site.published.glob("root/*")} == {".json"}
    assert (
        "gpu_temperature"
        not in site.jobwarden.call("report", 2, "--html", "-", env=user)
        .stdout.partition('id="data"')[2]
        .partition("</script>")[0]
    )


def test_a_damaged_file_and_a_refused_login_cost_nothing_else(site, user):
    (record,) = site.published.glob(".root/2-*.record")
    record.write_bytes(record.read_bytes()[:200])
    done = site.call(
        "jobs", "--csv", "-", env=user | {"JOBWARDEN_STORE": f"{site.url}&user=no_one"}
    )
    assert [line.split(",")[0] for line in done.stdout.splitlines()] == ["id", "21"]
    assert "damaged" in done.stderr
    assert "only your published jobs" in done.stderr
