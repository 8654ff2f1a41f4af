"""Reads the lists of mutants, and finds each one's place in the engine."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SOURCES = Path("engine/src")
KILLERS = ("model", "test", "c")
KINDS = (*KILLERS, "harmless")


class Failure(Exception):
    """A list, or the tree, is not as it should be."""


@dataclass(frozen=True)
class Mutant:
    name: str
    file: Path
    span: tuple[int, int]
    replacement: str
    # One of KILLERS with a test's name, or "harmless" with the reason.
    kind: str
    value: str


def locate(source: str, text: str) -> tuple[int, int]:
    """The span of the part between « and ». Line breaks and indents count as one space."""
    if not re.fullmatch("[^«»]*«[^«»]+»[^«»]*", text):
        raise Failure("its text needs one «part»")
    pattern = r"\s+".join(map(re.escape, text.split())).replace("«", "(").replace("»", ")")
    matches = list(re.finditer(pattern, source))
    if len(matches) != 1:
        raise Failure(f"its text occurs {len(matches)} times")
    return matches[0].span(1)


def has_test(file: Path, name: str) -> bool:
    """In Rust or C a test is a function, and in PHP a key."""
    pattern = rf"(fn |TEST\(\s*){re.escape(name)}\b|['\"]{re.escape(name)}['\"]"
    return re.search(pattern, file.read_text()) is not None


def check_test(root: Path, kind: str, test: str) -> None:
    first, *_ = parts = test.split("::")
    file = {
        "model": f"engine/src/tests/models/{first}.rs",
        "test": f"engine/tests/{first}.rs",
        "c": f"tests/c/contract/{first}.c",
    }[kind]
    if not has_test(root / file, parts[-1]):
        raise Failure(f"{file} has no test {parts[-1]}")


def parse(root: Path, name: str, entry: dict[str, str]) -> Mutant:
    kinds = list(entry.keys() - {"file", "text", "with"})
    if len(kinds) != 1 or kinds[0] not in KINDS or not entry.keys() > {"file", "text"}:
        raise Failure(f"it needs a file, a text and one of {', '.join(KINDS)}")
    kind, file = kinds[0], SOURCES / entry["file"]
    if kind in KILLERS:
        check_test(root, kind, entry[kind])
    span = locate((root / file).read_text(), entry["text"])
    return Mutant(name, file, span, entry.get("with", "()"), kind, entry[kind])


def load(root: Path) -> list[Mutant]:
    """Every mutant, with its place in the tree at `root`."""
    mutants, problems = [], []
    for path in sorted(HERE.glob("*.toml")):
        for name, entry in tomllib.loads(path.read_text()).items():
            try:
                mutants.append(parse(root, f"{path.stem}/{name}", entry))
            except (Failure, OSError) as problem:
                problems.append(f"{path.stem}/{name}: {problem}")
    if problems:
        raise Failure("\n".join(problems))
    return mutants
