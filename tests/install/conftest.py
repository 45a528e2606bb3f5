import pytest

pytest.register_assert_rewrite("installed")

from installed import BUILD, output_of  # noqa: E402


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder
