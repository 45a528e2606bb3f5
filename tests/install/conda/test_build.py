"""The program and the Python package, with the libraries that stay in the conda environment."""

import re
import shutil

import pytest
from installed import CONDA_BUILD, QUICKLY, SOURCE, as_user, pip, try_main_job, try_python_package

GLIBC = {"libc", "libm", "libdl", "libpthread", "libresolv", "librt"}


@pytest.fixture
def activated(environment):
    shutil.rmtree(CONDA_BUILD, ignore_errors=True)
    yield ("micromamba", "run", "--prefix", environment)
    shutil.rmtree(CONDA_BUILD, ignore_errors=True)


def test_cmake(environment, made, postgres, tmp_path):
    assert not re.search(r"[ I]/usr/include", (made / "compile_commands.json").read_text())
    program = made / "prefix/bin/jobwarden"
    try_main_job(tmp_path, program)
    assert "\nExample: jobwarden worker --store " in as_user(tmp_path, program, "worker", "--help")
    migrate = (program, "db", "migrate", "--store", postgres.new_database())
    as_user(tmp_path, *migrate, LD_DEBUG="libs", LD_DEBUG_OUTPUT="loader")
    (log,) = tmp_path.glob("loader.*")
    loaded = re.findall(r"calling init: (.*)/(lib\w+)[^/\n]*\n", log.read_text())
    own = {name for folder, name in loaded if folder.startswith(str(environment))}
    assert {"libpq", "libsqlite3", "libstdc"} <= own
    assert {name for _, name in loaded if not name.startswith("libnss")} <= own | GLIBC


def test_pip(environment, activated, tmp_path):
    settings = (f"-Cbuild-dir={CONDA_BUILD.name}", f"-Ccmake.define.{QUICKLY}")
    # With the compiler's name as CMake finds it, for the cache.
    pip(
        [*activated, "env", "CXX=c++", "python"],
        "install",
        *settings,
        "--target",
        tmp_path / "site",
        SOURCE,
    )
    try_python_package(tmp_path, environment / "bin/python", tmp_path / "site")
