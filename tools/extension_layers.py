"""Checks the extension's structure: includes and calls go only to lower folders."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. The folders of one layer do not use one another.
LAYERS = [
    ["support"],
    ["native"],
    ["driver"],
    ["loop"],
    ["classes"],
    ["classes/async", "classes/shared"],
    ["wires"],
    ["auto_pool", "pdo"],
    ["pdo/connection"],
    ["pdo/session"],
    ["pdo/class"],
    ["."],
]
LEVELS = {folder: level for level, layer in enumerate(LAYERS) for folder in layer}

# A function that is not private to its file, up to the brace that opens its body.
DEFINITION = re.compile(r"^(?!static (?!inline))\w[^;{}()=]*\b(lanepool_\w+)\([^;{}]*\)\n\{", re.M)


def problems(root: Path) -> Iterator[str]:
    files = {
        file.relative_to(root): re.sub(r"/\*.*?\*/", "", file.read_text(), flags=re.S)
        for file in sorted(root.rglob("*.[ch]"))
    }
    definers = {name: file for file, code in files.items() for name in DEFINITION.findall(code)}
    for file, code in files.items():
        own = str(file.parent)
        if own not in LEVELS:
            yield f"{file} is in no layer"
            continue
        includes = re.findall(r'^#include "(.*)"', code, re.M)
        uses = {it: Path(it) for it in includes if Path(it) in files}
        uses |= {it: definers[it] for it in re.findall(r"\blanepool_\w+", code) if it in definers}
        for name, other in uses.items():
            folder = str(other.parent)
            if folder != own and LEVELS.get(folder, len(LAYERS)) >= LEVELS[own]:
                yield f"{file} uses {name}, which is in no lower layer"


if __name__ == "__main__":
    sys.exit("\n".join(f"layers: {it}" for it in problems(Path(sys.argv[1]))) or None)
