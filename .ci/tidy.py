"""Runs clang-tidy on each target, unless it passed with the same text, headers, flags and checks.

Most of the time for one file goes into the library headers, so a target's files are checked as one.
They are concatenated rather than included, because some checks look only at the main file.
"""

import argparse
import bisect
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TIDY = "clang-tidy-19"
# Any macro makes readability-duplicate-include forget the includes before it.
SEAM = "#undef JOBWARDEN_NEXT_FILE\n"


@dataclass
class Unit:
    name: str
    flags: list[str]
    sources: list[Path] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return BUILD / "tidy" / f"{self.name}.cpp"

    @functools.cached_property
    def texts(self) -> list[str]:
        return [source.read_text() + "\n" + SEAM for source in self.sources]

    def with_real_places(self, report: str) -> str:
        starts = [0]
        for text in self.texts:
            starts.append(starts[-1] + text.count("\n"))

        def place(match: re.Match[str]) -> str:
            index = min(bisect.bisect_left(starts, int(match[1])), len(self.sources)) - 1
            return f"{self.sources[index]}:{int(match[1]) - starts[index]}"

        return re.sub(re.escape(str(self.path)) + r":(\d+)", place, report)


@functools.cache
def digest_of(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def tidy_version() -> bytes:
    return subprocess.check_output([TIDY, "--version"])


def targets_by_file() -> dict[Path, tuple[str, list[str]]]:
    """The name and flags of each file's target, whether or not the build is a unity build."""
    targets = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        name = re.findall(r"([^/]+)\.dir/", words[output + 1])[0]
        flags = [word for word in words[1:output] if word != "-Wno-restrict"]
        files = [entry["file"]]
        if "/Unity/" in entry["file"]:
            files = re.findall(r'#include "(.*)"', Path(entry["file"]).read_text())
        targets.update({Path(file).resolve(): (name, flags) for file in files})
    return targets


def units_of(sources: list[Path], include: str) -> list[Unit]:
    targets = targets_by_file()
    otherwise = ["-std=c++20", f"-I{ROOT}/src", f"-I{ROOT}/include", "-isystem", include]
    units: dict[str, Unit] = {}
    for source in sorted(source.resolve() for source in sources):
        name, flags = targets.get(source, (f"unbuilt_{source.stem}", otherwise))
        unit = units.setdefault(name, Unit(name, [*flags, f"-iquote{source.parent}"]))
        unit.sources.append(source)
    # The longest first, so that none is left to run alone.
    return sorted(units.values(), key=lambda unit: -sum(map(len, unit.texts)))


def fingerprint(unit: Unit) -> str:
    rule = subprocess.check_output(["c++", *unit.flags, "-M", unit.path], cwd=BUILD, text=True)
    inputs = [BUILD / word for word in shlex.split(rule.replace("\\\n", " "))[1:]]
    inputs.append(ROOT / ".clang-tidy")
    described = " ".join(unit.flags).replace(str(ROOT), "").encode()
    return hashlib.sha256(
        b"".join([tidy_version(), described, *map(digest_of, inputs)])
    ).hexdigest()


def passes(unit: Unit, cache: Path) -> bool:
    unit.path.parent.mkdir(exist_ok=True)
    unit.path.write_text("".join(unit.texts))
    stamp = cache / fingerprint(unit)
    if stamp.exists():
        return True
    argv = [TIDY, "--quiet", str(unit.path), "--", *unit.flags]
    done = subprocess.run(argv, cwd=BUILD, capture_output=True, text=True)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(unit.with_real_places(done.stdout or done.stderr), flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--include", required=True, help="for files that the build leaves out")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    units = units_of(options.sources, options.include)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda unit: passes(unit, options.cache), units))
    print(f"clang-tidy: {results.count(False)} of {len(results)} targets have findings")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
