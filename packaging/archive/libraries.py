"""Gives installed programs their own copy of every library but glibc."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from compiled_paths import blank_paths, point_at_host

NEWEST_GLIBC = (2, 28)
GLIBC = re.compile(r"(ld-linux[\w-]*|lib(anl|c|dl|m|mvec|pthread|resolv|rt|util))\.so\.\d+")
# Loaded with dlopen, so no file lists them. NVML has to be the driver's own.
LOADED = ("libpq.so.5", "libcurl.so.4", "libmicrohttpd.so.12")


def output_of(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF"


def needed_by(path: Path) -> list[str]:
    names = output_of("patchelf", "--print-needed", path).split()
    return [name for name in names if not GLIBC.fullmatch(name)]


def refuse_newer_glibc(path: Path) -> None:
    needs = output_of("readelf", "--version-info", "--wide", path)
    for version in re.findall(r"Name: GLIBC_(\S+)", needs):
        if not version[0].isdigit() or tuple(map(int, version.split("."))) > NEWEST_GLIBC:
            sys.exit(f"{path.name} needs GLIBC_{version}; build with sysroot_linux-64=2.28")


def link_to(folder: Path, path: Path) -> None:
    output_of("strip", "--strip-unneeded", path)
    # RPATH rather than RUNPATH, which would lose to the LD_LIBRARY_PATH of a user's modules.
    rpath = f"$ORIGIN/{os.path.relpath(folder, path.parent)}"
    output_of("patchelf", "--force-rpath", "--set-rpath", rpath, path)


def bundle_libraries(prefix: Path, environment: Path, hidden: Iterable[Path]) -> list[Path]:
    """Gives the files of the environment that it copied."""
    folder = prefix / "lib/jobwarden"
    folder.mkdir(parents=True, exist_ok=True)
    programs = list(filter(is_elf, prefix.rglob("*")))
    wanted = [*LOADED, *(name for program in programs for name in needed_by(program))]
    originals: dict[str, Path] = {}
    while wanted:
        name = wanted.pop()
        if name not in originals:
            originals[name] = (environment / "lib" / name).resolve(strict=True)
            wanted += needed_by(originals[name])

    libraries = [shutil.copyfile(path, folder / name) for name, path in originals.items()]
    for path in (*programs, *libraries):
        refuse_newer_glibc(path)
        link_to(folder, path)
    for path in libraries:
        path.write_bytes(point_at_host(path.read_bytes(), environment))
    for path in programs:
        path.write_bytes(blank_paths(path.read_bytes(), hidden))
    return list(originals.values())
