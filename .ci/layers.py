"""Holds the includes of src/ to each module's USES, and those to the table in architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A folder such as "node/gpu", and those that it may include.
Reach = dict[str, set[str]]


def modules_in(cmake: str) -> Reach:
    reach: Reach = {}
    for folder, rest in re.findall(r"^jobwarden_module\((\S+)([^)]*)\)", cmake, re.M):
        uses = re.split("PUBLIC|PRIVATE", rest)[0].replace("USES", "").split()
        used = [reach[other] for other in reach if other.split("/")[1] in uses]
        reach[folder] = {folder}.union(*used)
    return reach


def layers_in(manual: str) -> Reach:
    """The rows whose last cell names the layers that the first may use."""
    reach: Reach = {}
    section = manual.partition("## Layers")[2].partition("\n#")[0]
    for name, uses in re.findall(r"^\| `([\w/]+)` \|.*\|(.*)\|$", section, re.M):
        reach[name] = {name}.union(*(reach[used] for used in re.findall(r"`(\w+)`", uses)))
    return reach


def faults(root: Path) -> Iterator[str]:
    modules = modules_in((root / "src/CMakeLists.txt").read_text())
    layers = layers_in((root / "docs/architecture.md").read_text())
    for module, reached in modules.items():
        allowed = layers.get(module) or layers[module.split("/")[0]]
        for other in sorted(reached - {module}):
            if other.split("/")[0] not in allowed:
                yield f"src/CMakeLists.txt: {module} uses {other}, which its layer may not"
    defined: dict[tuple[str, str], Path] = {}
    for path in sorted(root.glob("src/**/*.[ch]pp")):
        file = path.relative_to(root)
        module = "/".join(file.parts[1:3])
        text = path.read_text()
        for included in re.findall(r'^#include "(\w+/\w+)/', text, re.M):
            if included not in modules.get(module, set()):
                yield f"{file}: {module} does not declare that it uses {included}"
        # The linker would take one type's functions for the other's, and say nothing.
        for space, name in types_in(text) if path.suffix == ".hpp" else []:
            if (first := defined.setdefault((space, name), file)) != file:
                yield f"{file}: {name} is also defined in {first}"


def types_in(header: str) -> Iterator[tuple[str, str]]:
    space = ""
    for opened, name in re.findall(
        r"^namespace (\S+) \{|^(?:class|struct) (\w+) [^;\n]*\{", header, re.M
    ):
        space = opened or space
        if name:
            yield space, name


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT))
    sys.exit("\n".join(found) or 0)
