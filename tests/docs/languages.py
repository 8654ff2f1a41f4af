"""The commands that build and run a case, in a folder of its own."""

import os
import shlex
import subprocess
from pathlib import Path

from blocks import ROOT

PHP_CONFIG = os.environ["PHP_CONFIG"]
LIBRARIES = ROOT / "target/release"
# tests/packaging builds the same dependencies there.
CARGO_OUT = ROOT / "target/outside"

ENVIRONMENT = {
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CHECKOUT": str(ROOT),
    "LD_LIBRARY_PATH": str(LIBRARIES),
    "PYTHONPATH": str(ROOT / "ffi/examples/python"),
    "REVOLT_DIR": str(ROOT / os.environ.get("REVOLT_DIR", "vendor/revolt/event-loop")),
}


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def setting(name: str, default: str) -> list[str]:
    return shlex.split(os.environ.get(name, default))


def php(folder: Path) -> list[str]:
    settings = [
        output(ROOT / "tests/php/ini", "pdo", "pdo_pgsql", "pdo_sqlite", "pcntl", "posix"),
        f"extension={ROOT / os.environ.get('PHP_OUT', 'target/php')}/lanepool.so",
        f"auto_prepend_file={ROOT}/tests/docs/support/checks.php",
        "error_reporting=-1",
        "display_errors=stderr",
    ]
    (folder / "php.ini").write_text("\n".join(settings) + "\n")
    return [output(PHP_CONFIG, "--php-binary"), "-n", "-c", "php.ini"]


def commands(source: Path) -> list[list[str]]:
    name = source.name
    cc = setting("CC", "cc")
    linked = [*setting("WARNINGS", ""), f"-I{ROOT}/ffi/include", "-o", "case", name]
    linked += [f"-L{LIBRARIES}", "-llanepool"]

    if name.endswith(".module.c"):
        includes = output(PHP_CONFIG, "--includes").replace("-I", "-isystem ").split()
        (source.parent / "ext").mkdir()
        (source.parent / "ext/lanepool").symlink_to(ROOT / "ffi/php")
        flags = ["-D_GNU_SOURCE", "-Wall", "-Werror", "-fPIC", "-shared", "-I.", *includes]
        script = "check('connections made', 1, example());"
        (source.parent / "case.php").write_text(f"<?php {script}")
        return [
            [*cc, *flags, "-o", "case.so", name],
            [*php(source.parent), "-d", f"extension={source.parent}/case.so", "case.php"],
        ]

    match source.suffix:
        case ".c":
            return [[*cc, "-std=c11", *linked], ["./case"]]
        case ".cpp":
            return [[*setting("CXX", "c++"), "-std=c++17", *linked], ["./case"]]
        case ".rs":
            build = ["cargo", "build", "-q", "-p", "lanepool", f"--target-dir={CARGO_OUT}"]
            crate = [f"--extern=lanepool={CARGO_OUT}/debug/liblanepool.rlib"]
            crate += [f"-Ldependency={CARGO_OUT}/debug/deps"]
            return [
                [*build, f"--manifest-path={ROOT}/Cargo.toml"],
                ["rustc", "--edition=2024", "-Dwarnings", *crate, "-o", "case", name],
                ["./case"],
            ]
        case ".php":
            return [[*php(source.parent), name]]
        case ".py":
            return [["python3", "-Werror", name]]
        case ".sh":
            return [["bash", "-euo", "pipefail", name]]
    raise LookupError(f"nothing runs a file like {name}")
