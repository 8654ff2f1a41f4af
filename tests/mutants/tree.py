"""A copy of the tree with every mutant compiled in. LANEPOOL_MUTANT turns one on."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from catalogue import ROOT, SOURCES, Failure, Mutant

SWITCH = """
fn is_mutant(name: &str) -> bool {
    static CHOSEN: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    CHOSEN.get_or_init(|| std::env::var("LANEPOOL_MUTANT").unwrap_or_default()) == name
}
"""


def mutate(source: str, mutants: list[Mutant]) -> str:
    """Puts each mutant's expression in an `if`. One may lie inside another."""
    insertions = []
    for mutant in mutants:
        start, end = mutant.span
        instead = f"use std::sync::atomic::Ordering::*; {mutant.replacement}"
        opening = f'(if crate::is_mutant("{mutant.name}") {{ {instead} }} else {{ '
        insertions += [(start, -end, opening), (end, -end - 1, " })")]
    for at, _, text in sorted(insertions, reverse=True):
        source = source[:at] + text + source[at:]
    return source


class Tree:
    def __init__(self, work: Path, mutants: list[Mutant]) -> None:
        self.work, self.root = work, work / "tree"
        shutil.rmtree(self.root, ignore_errors=True)
        ignore = shutil.ignore_patterns(".git", "target", "vendor")
        shutil.copytree(ROOT, self.root, symlinks=True, ignore=ignore)
        for file in {mutant.file for mutant in mutants}:
            own = [mutant for mutant in mutants if mutant.file == file]
            (self.root / file).write_text(mutate((self.root / file).read_text(), own))
        with (self.root / SOURCES / "lib.rs").open("a") as lib:
            lib.write(SWITCH)

    def cargo(self, folder: str, flags: str, *arguments: str) -> dict[str, str]:
        """Builds, and gives the test programs by name."""
        settings = {
            "CARGO_TARGET_DIR": str(self.work / folder),
            "CARGO_PROFILE_DEV_DEBUG": "0",
            "RUSTFLAGS": f"--cap-lints allow {flags}",
        }
        result = subprocess.run(
            ["cargo", *arguments, "--quiet", "--message-format=json-render-diagnostics"],
            cwd=self.root, env=os.environ | settings, stdout=subprocess.PIPE, text=True,
        )
        if result.returncode != 0:
            raise Failure("the mutants do not compile")
        made = map(json.loads, result.stdout.splitlines())
        return {it["target"]["name"]: it["executable"] for it in made if it.get("executable")}

    def build_models(self) -> str:
        arguments = ["test", "--no-run", "--release", "-p", "lanepool", "--lib"]
        return self.cargo("loom", "--cfg loom", *arguments)["lanepool"]

    def build_tests(self, names: set[str]) -> dict[str, str]:
        arguments = ["test", "--no-run", "-p", "lanepool", "--profile", "dev"]
        return self.cargo("plain", "", *arguments, *(f"--test={name}" for name in names))

    def build_contract(self, names: set[str]) -> str:
        self.cargo("plain", "", "build", "-p", "lanepool-ffi")
        program = self.work / "contract"
        sources = [*self.root.glob("tests/c/support/*.c")]
        sources += [self.root / f"tests/c/contract/{name}.c" for name in names]
        library = [str(self.work / "plain/debug/liblanepool.a"), "-pthread", "-lm", "-ldl"]
        command = [os.environ.get("CC", "cc"), "-Iffi/include", "-o", str(program)]
        if subprocess.run([*command, *sources, *library], cwd=self.root).returncode != 0:
            raise Failure("the C tests do not compile")
        return str(program)

    def build(self, mutants: list[Mutant]) -> dict[str, list[str]]:
        """Builds what these mutants' tests need, and gives the command for each."""
        def files(kind: str) -> set[str]:
            return {it.value.split("::")[0] for it in mutants if it.kind == kind}

        models = self.build_models() if files("model") else ""
        tests = self.build_tests(files("test")) if files("test") else {}
        contract = self.build_contract(files("c")) if files("c") else ""
        commands = {}
        for mutant in mutants:
            file, test = mutant.value.split("::", 1)
            commands[mutant.name] = {
                "model": [models, "--exact", f"tests::models::{mutant.value}"],
                "test": [tests.get(file, ""), "--exact", test],
                "c": [contract, test],
            }[mutant.kind]
        return commands
