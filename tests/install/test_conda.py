"""A build in the environment of environment.yml. Without optimisation, which takes longer."""

import re
import shutil

import pytest
from installed import (
    SOURCE,
    as_user,
    environment_in,
    output_of,
    pip,
    try_main_job,
    try_python_package,
)

QUICKLY = "CMAKE_CXX_FLAGS_RELEASE=-O0"
GLIBC = {"libc", "libm", "libdl", "libpthread", "libresolv", "librt"}


@pytest.fixture
def environment():
    return environment_in("JOBWARDEN_TEST_CONDA_ENV")


@pytest.fixture
def activated(environment):
    # Beside `build`, where the compiler cache sees the same paths each time.
    shutil.rmtree(SOURCE / "build-conda", ignore_errors=True)
    yield ("micromamba", "run", "--prefix", environment)
    shutil.rmtree(SOURCE / "build-conda", ignore_errors=True)


def test_cmake(environment, activated, postgres, tmp_path):
    build = SOURCE / "build-conda"
    output_of(
        *activated,
        "cmake",
        "--preset",
        "release",
        "-B",
        build,
        f"-D{QUICKLY}",
        "-DCMAKE_UNITY_BUILD=ON",
        "-DJOBWARDEN_WERROR=OFF",
        cwd=SOURCE,
    )
    assert not re.search(r"[ I]/usr/include", (build / "compile_commands.json").read_text())
    output_of(*activated, "cmake", "--build", build)
    output_of(*activated, "cmake", "--install", build, "--prefix", tmp_path / "prefix")

    program = tmp_path / "prefix/bin/jobwarden"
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
    settings = ("-Cbuild-dir=build-conda", f"-Ccmake.define.{QUICKLY}")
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
