"""The gate on the extension's instruction counts. Usage: php_counts.py PHP EXTENSION

Only the extension's own instructions count, the engine's among them, so that a new release of PHP
changes nothing. Each figure is the difference between two runs, which leaves the warm-up out.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

# For one round of each loop in php.php, on x86-64 with rustc 1.95, GCC 12 and PHP 8.2.
BASELINES = {
    "hit": 284,
    "hit-with-a-lifetime": 410,
    "hit-with-checks": 1939,
    "fiber-hand-over": 3370,
}
ROUNDS = 10_000


def count(php: str, extension: Path, loop: str, rounds: int) -> int:
    with tempfile.NamedTemporaryFile("r") as profile:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--compress-strings=no"]
        script = [str(Path(__file__).with_name("php.php")), loop, str(rounds)]
        command = [php, "-n", f"-dextension={extension}", *script]
        subprocess.run([*callgrind, f"--callgrind-out-file={profile.name}", *command], check=True)
        total, is_ours, is_call = 0, False, False
        for line in profile:
            if line.startswith("ob="):
                is_ours = line.strip() == f"ob={extension}"
            elif line[0] in "0123456789+-*" and is_ours and not is_call:
                total += int(line.split()[1])
            # The line after this one has the cost of the callee.
            is_call = line.startswith("calls=")
        return total


def main() -> None:
    php, extension, is_over = sys.argv[1], Path(sys.argv[2]).resolve(), False
    for loop, baseline in BASELINES.items():
        long, short = (count(php, extension, loop, times * ROUNDS) for times in (2, 1))
        each = (long - short) / ROUNDS
        print(f"PHP, {loop}: {each:.0f} instructions, against a baseline of {baseline}")
        is_over |= not 0 < each <= baseline * 1.03
    if is_over:
        sys.exit("php_counts: a count is more than 3 % over its baseline, or is zero")


if __name__ == "__main__":
    main()
