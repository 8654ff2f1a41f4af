"""The manual's fenced blocks. As a command, prints one: blocks.py PAGE TEXT."""

import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^[ >]*(```+|~~~+)(\w*).*\n((?:.*\n)*?)[ >]*\1 *$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    code: str


def pages() -> list[str]:
    return ["README.md", *sorted(str(it.relative_to(ROOT)) for it in ROOT.glob("docs/**/*.md"))]


def blocks_of(page: str) -> list[Block]:
    text = (ROOT / page).read_text()
    return [
        Block(page, text.count("\n", 0, it.start()) + 1, it[2], textwrap.dedent(it[3]))
        for it in FENCED.finditer(text)
    ]


def find(page: str, text: str) -> Block:
    found = [block for block in blocks_of(page) if text in block.code]
    if len(found) != 1:
        raise LookupError(f"{page} has {len(found)} blocks with `{text}`, and not one")
    return found[0]


if __name__ == "__main__":
    print(find(*sys.argv[1:]).code, end="")
