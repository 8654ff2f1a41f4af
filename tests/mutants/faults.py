"""Sees that each test in the table of faults, in tests/README.md, exists."""

import re
from pathlib import Path

from catalogue import Failure, has_test

# A link to a test's file, and then the names of tests in it, if it holds more than one.
CITATION = re.compile(r"\]\(([^)]+)\)((?:,? `[^`]+`)*)")


def check(root: Path) -> int:
    """Gives the number of tests."""
    table = (root / "tests/README.md").read_text().partition("\n## Faults\n")[2]
    rows = [line for line in table.splitlines() if line.startswith("|")][2:]
    problems = [f"no test in: {row}" for row in rows if not CITATION.search(row)]
    tests = set()
    for link, names in CITATION.findall("\n".join(rows)):
        file = root / "tests" / link
        for name in re.findall("`([^`]+)`", names) or [""]:
            tests.add((link, name))
            if not file.is_file() or name and not has_test(file, name):
                problems.append(f"there is no test {link} {name}")
    if problems or not rows:
        raise Failure("tests/README.md: " + "\n".join(problems or ["it has no table of faults"]))
    return len(tests)
