"""The Python package, as a wheel and from git."""

import os
import zipfile

import pytest
from installed import SOURCE, VERSION, environment_in, pip, try_python_package

# The flags and the folder depth of `make test`, so that the compiler cache has the objects.
AS_IN_BUILD = (
    "--config-settings=build-dir=build-wheel",
    f"--config-settings=cmake.define.JOBWARDEN_WERROR={os.environ.get('JOBWARDEN_WERROR', 'OFF')}",
)


@pytest.fixture
def python():
    return environment_in("JOBWARDEN_TEST_PIP_ENV") / "bin/python"


def test_a_wheel(python, tmp_path):
    pip(["env", "CXX=c++", python], "wheel", *AS_IN_BUILD, "--wheel-dir", tmp_path, SOURCE)
    (wheel,) = tmp_path.glob(f"jobwarden-{VERSION}-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    assert {"LICENSE", "NOTICE", "py.typed", "_native.pyi", "jobwarden.1", "_jobwarden"} <= names
    pip([python], "install", "--target", tmp_path / "site", wheel)
    try_python_package(tmp_path, python, tmp_path / "site")


def test_from_git(python, tmp_path):
    """This builds the last commit, and not the files as they are."""
    builder = ["env", "CXX=c++", f"TMPDIR={tmp_path}", f"CCACHE_BASEDIR={tmp_path}", python]
    pip(builder, "install", *AS_IN_BUILD, "--target", tmp_path / "site", f"git+{SOURCE.as_uri()}")
    try_python_package(tmp_path, python, tmp_path / "site")
