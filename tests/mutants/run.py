"""Breaks the engine in one place at a time, and requires that the test named for it fails."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faults
from catalogue import KILLERS, ROOT, Failure, Mutant, load
from tree import Tree

# Seconds. Well over the tests' own limit of 30, at which a forgotten waiter may still succeed.
HANG = 75
# Tests at once. With a wake-up dropped they only sleep; models compute, and so take turns.
SLEEPERS = 16


def outcome(command: list[str], mutant: str, work: Path, limit: int | None) -> str:
    """Runs one test: it "passed", "hung", "failed: why" or "was not found"."""
    with tempfile.TemporaryDirectory(dir=work) as folder, tempfile.TemporaryFile() as log:
        settings = {"LANEPOOL_MUTANT": mutant, "TMPDIR": folder, "RUST_BACKTRACE": "0"}
        child = subprocess.Popen(
            command, cwd=work / "tree/engine", env=os.environ | settings,
            stdout=log, stderr=log, start_new_session=True,
        )
        try:
            status = child.wait(limit)
        except subprocess.TimeoutExpired:
            return "hung"
        finally:
            # A test that fails may leave its own children behind.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        log.seek(0)
        output = log.read().decode(errors="replace")
    if "running 0 tests" in output:
        return "was not found"
    why = re.search(r"(?:panicked at .*\n|\.c:\d+: )(.{1,80})", output)
    return "passed" if status == 0 else f"failed: {why[1] if why else status}"


def hunt(tree: Tree, mutants: list[Mutant]) -> int:
    """Gives the number that were not killed."""
    commands = tree.build(mutants)

    def run(mutant: Mutant, switch: str) -> str:
        # Loom fails a model that cannot go on, so one that takes long is only slow.
        limit = None if mutant.kind == "model" else HANG
        return outcome(commands[mutant.name], switch, tree.work, limit)

    tests = {(it.kind, it.value): it for it in mutants}
    intact = {test: run(mutant, "") for test, mutant in tests.items()}

    def judge(mutant: Mutant) -> bool:
        if (result := intact[mutant.kind, mutant.value]) != "passed":
            verdict = f"NO VERDICT (with no mutant it {result})"
        else:
            result = run(mutant, mutant.name)
            verdict = "SURVIVED" if result == "passed" else f"killed ({result})"
        print(f"{mutant.name}: {mutant.value}: {verdict}\n", end="", flush=True)
        return verdict.startswith("killed")

    with ThreadPoolExecutor(SLEEPERS) as pool:
        others = pool.map(judge, [it for it in mutants if it.kind != "model"])
        return [*(judge(it) for it in mutants if it.kind == "model"), *others].count(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="run only mutants whose name has one of these")
    parser.add_argument("--check", action="store_true", help="only see that the lists are current")
    parser.add_argument("--work", type=Path, help="a folder to keep the builds in between runs")
    options = parser.parse_args()

    everything = load(ROOT)
    chosen = [it for it in everything if any(part in it.name for part in options.parts or [""])]
    if not chosen:
        raise Failure("no mutant has such a name")
    if options.check:
        print(f"{faults.check(ROOT)} tests that tests/README.md names exist")
    else:
        with tempfile.TemporaryDirectory() as temporary:
            tree = Tree(Path(options.work or temporary).resolve(), everything)
            if left := hunt(tree, [it for it in chosen if it.kind in KILLERS]):
                raise Failure(f"{left} not killed")
    tested = "name a test" if options.check else "killed"
    counts = Counter(tested if it.kind in KILLERS else it.kind for it in chosen)
    print(f"{len(chosen)} mutants:", ", ".join(f"{n} {kind}" for kind, n in counts.items()))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"mutants: {failure}")
