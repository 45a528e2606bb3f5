import contextlib
import os
import signal

import pytest

pytest.register_assert_rewrite(
    "browser", "cluster_site", "harness", "limited", "sampling", "stored_data"
)

from harness import FakeGpus, Jobwarden, Trainer, one_line_error  # noqa: E402
from limited import cap  # noqa: E402

# Under nohup, the jobs that the tests hang up on would inherit that it is ignored.
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture
def gpu(tmp_path):
    """One card at 60 °C."""
    return FakeGpus(tmp_path)


@pytest.fixture
def jobwarden(tmp_path, gpu):
    program = Jobwarden(tmp_path, gpu)
    yield program
    Trainer(tmp_path).finish()
    program.stop_all()


@pytest.fixture
def trainer(tmp_path):
    return Trainer(tmp_path)


# These import psycopg2 only when used: the frameworks' environment lacks it.
@pytest.fixture(scope="session")
def postgres():
    from postgres import Postgres

    with contextlib.closing(Postgres()) as server:
        yield server


SERVERS = ["postgresql", *["timescaledb"] * ("JOBWARDEN_TEST_TIMESCALE_URL" in os.environ)]


def blank_database(request):
    from postgres import timescale_database

    if request.param == "timescaledb":
        return timescale_database()
    return contextlib.nullcontext(request.getfixturevalue("postgres").new_database())


@pytest.fixture(params=SERVERS)
def database(request):
    """The URL of a blank database."""
    with blank_database(request) as url:
        yield url


@pytest.fixture
def site(jobwarden, database):
    from cluster_site import Site

    with contextlib.closing(Site(jobwarden, database)) as cluster:
        yield cluster
        jobwarden.stop_all()


@pytest.fixture
def capped(jobwarden):
    return lambda *arguments, **options: jobwarden.call(*arguments, preexec_fn=cap, **options)


@pytest.fixture(params=["sqlite", *SERVERS])
def any_store(request, jobwarden):
    """Repeats a test with each kind of store as the program's default, and gives its address."""
    if request.param == "sqlite":
        yield str(jobwarden.store)
        return
    with blank_database(request) as url:
        jobwarden.env["JOBWARDEN_STORE"] = url
        yield url


@pytest.fixture
def read(jobwarden, tmp_path):
    """Aggregates each text as a file. Gives the report, with the means and the warnings joined."""

    def run(*texts, options=(), config="", fails=None):
        (tmp_path / "site.toml").write_text(config)
        for number, text in enumerate(texts):
            (tmp_path / f"f{number}").write_text(text)
        argv = [f"f{number}" for number in range(len(texts))]
        argv += ["--config", "site.toml", "--timezone", "UTC", *options]
        if fails:
            return one_line_error(jobwarden.call("aggregate", *argv), *fails)
        report = jobwarden.json("aggregate", *argv)
        means = {name: figures["mean"] for name, figures in report["metrics"].items()}
        return {**report, "means": means, "said": "\n".join(report["warnings"])}

    return run


@pytest.fixture(scope="module")
def chromium():
    from browser import Browser

    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.assert_quiet_console()
