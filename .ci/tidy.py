"""Runs clang-tidy on each file, unless it passed with the same text, headers, flags and checks."""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def tidy_version() -> bytes:
    return subprocess.check_output([TIDY, "--version"])


def flags_by_file() -> dict[Path, list[str]]:
    entries = json.loads((ROOT / "build/compile_commands.json").read_text())
    flags = {}
    for entry in entries:
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = [
            word for word in words[1 : words.index("-o")] if word != "-Wno-restrict"
        ]
    return flags


def fingerprint(source: Path, flags: list[str]) -> str:
    rule = subprocess.check_output(["c++", *flags, "-M", source], cwd=ROOT / "build", text=True)
    inputs = [ROOT / "build" / word for word in shlex.split(rule.replace("\\\n", " "))[1:]]
    inputs += [path for folder in source.parents if (path := folder / ".clang-tidy").exists()]
    described = " ".join([str(source), *flags]).replace(str(ROOT), "").encode()
    return hashlib.sha256(
        b"".join([tidy_version(), described, *map(digest_of, inputs)])
    ).hexdigest()


def passes(source: Path, flags: list[str], cache: Path) -> bool:
    stamp = cache / fingerprint(source, flags)
    if stamp.exists():
        return True
    argv = [TIDY, "--quiet", str(source), "--", *flags]
    done = subprocess.run(argv, cwd=ROOT / "build", capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--include", required=True, help="for files that the build leaves out")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    flags = flags_by_file()
    otherwise = ["-std=c++20", f"-I{ROOT}/src", f"-I{ROOT}/include", "-isystem", options.include]

    def check(source: Path) -> bool:
        return passes(source.resolve(), flags.get(source.resolve(), otherwise), options.cache)

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(check, options.sources))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
