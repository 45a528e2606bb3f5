"""One build in the environment of environment.yml, and all that is made from it."""

import shutil

import pytest
from installed import CONDA_BUILD, QUICKLY, SOURCE, environment_in, output_of, require
from old_host import OldHost


@pytest.fixture(scope="session")
def environment():
    return environment_in("JOBWARDEN_TEST_CONDA_ENV")


@pytest.fixture(scope="session")
def made(environment, tmp_path_factory):
    """A folder with the archive, the RPM, an installed prefix, and the compile commands."""
    require(shutil.which("rpmbuild"), "rpm")
    folder = tmp_path_factory.mktemp("made")
    shutil.rmtree(CONDA_BUILD, ignore_errors=True)
    settings = (f"ARCHIVE_ENV={environment}", f"ARCHIVE_BUILD={CONDA_BUILD}", f"DIST={folder}")
    options = f"ARCHIVE_OPTIONS=-D{QUICKLY} -DJOBWARDEN_WERROR=OFF"
    output_of("make", "rpm", *settings, options, cwd=SOURCE, umask=0o077)
    output_of(environment / "bin/cmake", "--install", CONDA_BUILD, "--prefix", folder / "prefix")
    shutil.copy(CONDA_BUILD / "compile_commands.json", folder)
    shutil.rmtree(CONDA_BUILD)
    return folder


@pytest.fixture
def old_host(environment, tmp_path):
    return OldHost(tmp_path / "root", environment)
