import contextlib

import pytest

pytest.register_assert_rewrite("cluster_site")

from cluster_site import Site  # noqa: E402


@pytest.fixture
def site(jobwarden, database):
    with contextlib.closing(Site(jobwarden, database)) as cluster:
        yield cluster
        jobwarden.stop_all()
