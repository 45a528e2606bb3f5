import contextlib

import pytest
from cluster.cluster_site import Site


@pytest.fixture
def site(jobwarden, postgres):
    with contextlib.closing(Site(jobwarden, postgres.new_database())) as cluster:
        yield cluster
        jobwarden.stop_all()
