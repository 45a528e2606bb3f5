import contextlib
import os
import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import FakeGpus, Jobwarden, Trainer  # noqa: E402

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


@pytest.fixture(params=["sqlite", *SERVERS])
def any_store(request, jobwarden):
    """Repeats a test with each kind of store as the program's default, and gives its address."""
    if request.param == "sqlite":
        yield str(jobwarden.store)
        return
    with blank_database(request) as url:
        jobwarden.env["JOBWARDEN_STORE"] = url
        yield url
