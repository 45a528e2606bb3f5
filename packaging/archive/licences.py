"""Collects the licences of bundled libraries from the conda packages that they came in."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

PREFACE = """\
The libraries in lib/jobwarden are from these packages of conda-forge. They are stripped, and the
paths in them are changed. Each package's licence texts are in the folder of its name, and its
recipe, which says where its source is and how it was built, is in the package's info/recipe.
You may replace a library with your own build of it.

"""


def unpacked(package: dict[str, Any]) -> Path:
    folder = Path(package["extracted_package_dir"])
    if not folder.is_dir():
        sys.exit(
            f"the licences of {package['name']} were in {folder}; create the environment again"
        )
    return folder


def copy_licences(libraries: list[Path], environment: Path, folder: Path) -> None:
    records = (json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json"))
    packages = {record["name"]: record for record in records}
    owners = {file: name for name, package in packages.items() for file in package["files"]}
    used = {owners[str(path.relative_to(environment.resolve()))] for path in libraries}
    # GCC's libraries bring only their exception to this.
    gpl = next(
        unpacked(package) / "info/licenses/COPYING3"
        for name, package in packages.items()
        if name.startswith("binutils_impl")
    )

    lines = []
    for name in sorted(used):
        package = packages[name]
        lines.append(f"{name} {package['version']} {package['build']}: {package['license']}\n")
        for texts in ("info/licenses", "share/licenses"):
            if (unpacked(package) / texts).is_dir():
                shutil.copytree(unpacked(package) / texts, folder / name, dirs_exist_ok=True)
        if "GCC-exception" in package["license"]:
            shutil.copy(gpl, folder / name)
    (folder / "BUNDLED").write_text(PREFACE + "".join(lines))
