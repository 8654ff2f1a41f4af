"""Usage: describe.py HEADER

Prints a header's ABI, one fact a line: each constant's value, each struct's size, each field's
offset and type, and each function's type. The numbers come from the C compiler in CC.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

STRUCT = re.compile(r"typedef struct \w+ \{(.*?)\} (\w+);", re.DOTALL)
ENUM = re.compile(r"enum \{(.*?)\};", re.DOTALL)
NUMBER_MACRO = re.compile(r"^#define (LP_\w+)(?<!_INIT) ", re.MULTILINE)
NAME = re.compile(r"\w+(?=\)\(|\[|\(\w|$)")


def split(declaration: str) -> tuple[str, str]:
    """Gives a declaration's name, and its type without any names."""
    text = " ".join(declaration.split())
    name = NAME.search(text)
    if name is None:
        sys.exit(f"describe.py: cannot read this declaration: {text}")
    kind = text[: name.start()] + text[name.end():]
    return name[0], re.sub(r"(?:(?<=\w) |(?<=\*))\w+(?=[,)])", "", kind).strip()


def say(text: str, *numbers: str) -> str:
    """A C statement that prints `text`, with a number for each %ju."""
    return f'printf("{text}\\n"{"".join(f", (uintmax_t)({n})" for n in numbers)});'


def statements(header: str) -> Iterator[str]:
    text = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL).replace("\\\n", "")
    for name in NUMBER_MACRO.findall(text) + re.findall(r"LP_\w+", "".join(ENUM.findall(text))):
        yield say(f"constant {name} = %ju", name)
    for body, struct in STRUCT.findall(text):
        yield say(f"struct {struct} size %ju align %ju", f"sizeof({struct})", f"_Alignof({struct})")
        for field, kind in map(split, body.split(";")[:-1]):
            yield say(f"field {struct}.{field} at %ju: {kind}", f"offsetof({struct}, {field})")

    text = re.sub(r"^#ifdef __cplusplus.*?^#e\w+", "", text, flags=re.DOTALL | re.MULTILINE)
    text = re.sub(r"^#.*", "", ENUM.sub("", STRUCT.sub("", text)), flags=re.MULTILINE)
    for name, kind in map(split, text.split(";")[:-1]):
        alias = kind.removeprefix("typedef ")
        yield say(f"{'function' if alias == kind else 'type'} {name}: {alias}")


def main(header: Path) -> None:
    body = "\n".join(statements(header.read_text()))
    source = f'#include "{header.resolve()}"\n#include <stdio.h>\nint main(void) {{\n{body}\n}}\n'
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe")
        compiler = shlex.split(os.environ.get("CC", "cc"))
        subprocess.run([*compiler, "-xc", "-o", probe, "-"], input=source, text=True, check=True)
        subprocess.run([probe], check=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
