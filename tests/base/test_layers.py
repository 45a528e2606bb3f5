"""The check of the layers notices what it is there for."""

import shutil
import subprocess
import sys

import pytest
from harness import TESTS

SOURCE = TESTS.parent
FAULTS = {
    "upward": ("src/model/job/job.cpp", '#include "front/cli/output.hpp"', "uses front/cli"),
    "undeclared": ("src/base/core/text.cpp", '#include "base/os/files.hpp"', "uses base/os"),
    "sideways": ("src/CMakeLists.txt", "jobwarden_module(guard/x USES sql)", "uses storage/sql"),
    "library": ("src/CMakeLists.txt", "jobwarden_module(front/library USES sql)", "storage/sql"),
    "twice": ("src/node/gpu/gpu.hpp", "struct Job {", "Job is also defined"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(tmp_path, fault):
    file, line, complaint = FAULTS[fault]
    for folder in ("src", "docs"):
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    argv = [sys.executable, SOURCE / ".ci/layers.py", tmp_path]
    subprocess.run(argv, check=True)
    with open(tmp_path / file, "a") as changed:
        changed.write(line + "\n")
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stderr
