import pytest

pytest.register_assert_rewrite("harness")

from harness import FakeGpus, Jobwarden, Trainer  # noqa: E402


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
