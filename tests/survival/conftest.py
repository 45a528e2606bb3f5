import contextlib

import pytest
from cluster.cluster_site import Site

pytest.register_assert_rewrite("limited")

from limited import cap  # noqa: E402


@pytest.fixture
def site(jobwarden, postgres):
    with contextlib.closing(Site(jobwarden, postgres.new_database())) as cluster:
        yield cluster
        jobwarden.stop_all()


@pytest.fixture
def capped(jobwarden):
    return lambda *arguments, **options: jobwarden.call(*arguments, preexec_fn=cap, **options)
