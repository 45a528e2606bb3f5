"""pack.py BUILD FOLDER: packs a build of the active conda environment as an archive in FOLDER."""

import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from libraries import bundle_libraries, output_of
from licences import copy_licences

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
# What the files of integrations/ name, always within double quotes.
PLACEHOLDER = "/usr/local"


def install(build: Path, scratch: Path) -> Path:
    output_of("env", f"DESTDIR={scratch}", "cmake", "--install", build, "--prefix", PLACEHOLDER)
    prefix = Path(f"{scratch}{PLACEHOLDER}")
    # A program that links the C++ library would load its own compiler's older libstdc++ for it.
    shutil.rmtree(prefix / "lib/cmake")
    for path in (
        *prefix.glob("lib/libjobwarden.so*"),
        *prefix.glob("include/*/gpu_temp_guard.hpp"),
    ):
        path.unlink()
    return prefix


def add_trainer_helpers(prefix: Path) -> None:
    """The Python package without what needs its compiled module, which suits only one Python."""
    skipped = shutil.ignore_patterns("__pycache__", "__main__.py", "_native*", "gpu_temp_guard.py")
    package = prefix / "share/jobwarden/python/jobwarden"
    shutil.copytree(SOURCE / "python/jobwarden", package, ignore=skipped)


def free_integrations(shared: Path) -> None:
    """Shell scripts can ask where they are. The other files are left for `relocate` to write."""
    for folder in sorted(shared.iterdir()):
        files = {path: path.read_text() for path in folder.iterdir()}
        naming = {path: text for path, text in files.items() if PLACEHOLDER in text}
        if all(text.startswith(("#!/bin/sh", "#!/bin/bash")) for text in naming.values()):
            own_prefix = '$(dirname "$(readlink -f "$0")")/../../..'
            for path, text in naming.items():
                path.write_text(text.replace(PLACEHOLDER, own_prefix))
        else:
            (shared / "templates").mkdir(exist_ok=True)
            folder.rename(shared / "templates" / folder.name)
    shutil.copy(HERE / "relocate", shared)


def pack(build: Path, folder: Path) -> Path:
    environment = Path(os.environ["CONDA_PREFIX"])
    with tempfile.TemporaryDirectory() as scratch:
        prefix = install(build, Path(scratch))
        free_integrations(prefix / "share/jobwarden")
        add_trainer_helpers(prefix)
        bundled = bundle_libraries(prefix, environment, hidden=(environment, build, SOURCE))
        licences = prefix / "share/licenses/jobwarden"
        copy_licences(bundled, environment, licences)
        for name in ("LICENSE", "NOTICE"):
            shutil.copy(SOURCE / name, licences)

        version = output_of(prefix / "bin/jobwarden", "--version").split()[1]
        top = prefix.rename(prefix.with_name(f"jobwarden-{version}"))
        folder.mkdir(parents=True, exist_ok=True)
        archive = folder / f"{top.name}-linux-{platform.machine()}.tar.gz"
        # Root runs the hooks, so nobody else may own or write what root unpacks.
        as_roots = ("--owner=root:0", "--group=root:0", "--mode=u+w,go-w,a+rX,a-s")
        output_of("tar", "-czf", archive, "--sort=name", *as_roots, "-C", top.parent, top.name)
    return archive


if __name__ == "__main__":
    print(pack(*(Path(argument).resolve() for argument in sys.argv[1:])))
