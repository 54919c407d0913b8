"""Runs the mutations of scripts/mutations.toml; see scripts/mutate."""

import argparse
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
COPY = REPOSITORY / "build/mutant"
# A mutant may loop for ever.
TEST_SECONDS = 120


@dataclass
class Mutation:
    name: str
    file: str
    remove: str
    tests: list[str]
    insert: str = ""

    def is_stale(self) -> bool:
        source = (REPOSITORY / "passes" / self.file).read_text()
        has_tests = all((REPOSITORY / "lit-tests" / test).is_file() for test in self.tests)
        return source.count(self.remove) != 1 or not has_tests


def copy_sources() -> None:
    """Keeps the dates of unchanged files, and so cargo's work from the last run."""

    def copy_if_changed(source: str, target: str) -> None:
        if not Path(target).exists() or Path(source).read_bytes() != Path(target).read_bytes():
            shutil.copy(source, target)

    for folder in [".cargo", "passes", "tools"]:
        shutil.copytree(REPOSITORY / folder, COPY / folder, copy_function=copy_if_changed, dirs_exist_ok=True)
    for file in ["Cargo.toml", "Cargo.lock"]:
        copy_if_changed(str(REPOSITORY / file), str(COPY / file))


def build(llvm: str) -> None:
    command = ["cargo", "build", "--quiet", "-p", "ompforge-plugin", "--features", f"llvm{llvm}"]
    result = subprocess.run(command, cwd=COPY, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stderr}mutate: the copy in {COPY} does not build")
    shutil.copy(COPY / "target/debug/libompforge.so", COPY / f"lib/libompforge-{llvm}.so")


def passes(llvm: str, tests: list[str]) -> bool:
    paths = [REPOSITORY / "lit-tests" / test for test in tests]
    command: list[str | Path] = [
        "timeout",
        str(TEST_SECONDS * len(tests)),
        REPOSITORY / "scripts/lit",
        llvm,
        *paths,
    ]
    environment = os.environ | {"OMPFORGE_LIBRARY_DIR": str(COPY / "lib")}
    return subprocess.run(command, env=environment, capture_output=True, check=False).returncode == 0


def first_failing_test(mutation: Mutation, llvm: str) -> str | None:
    path = COPY / "passes" / mutation.file
    source = path.read_text()
    path.write_text(source.replace(mutation.remove, mutation.insert))
    try:
        build(llvm)
        return next((test for test in mutation.tests if not passes(llvm, [test])), None)
    finally:
        path.write_text(source)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/mutate")
    parser.add_argument("--llvm", required=True)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--stale", action="store_true")
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    table = tomllib.loads((REPOSITORY / "scripts/mutations.toml").read_text())
    if unknown := [name for name in arguments.names if name not in table]:
        sys.exit(f"mutate: there is no mutation named {', '.join(unknown)}")
    mutations = [Mutation(name, **table[name]) for name in arguments.names or table]
    if stale := [mutation.name for mutation in mutations if mutation.is_stale()]:
        sys.exit(f"mutate: these no longer match the source in one place, or lack a test: {', '.join(stale)}")
    if arguments.stale:
        print(f"all {len(mutations)} mutations match the source")
        return

    copy_sources()
    shutil.copytree(arguments.prefix / "lib/ompforge", COPY / "lib", dirs_exist_ok=True)
    build(arguments.llvm)
    if not passes(arguments.llvm, sorted({test for mutation in mutations for test in mutation.tests})):
        sys.exit("mutate: the tests fail with no mutation")
    survivors = 0
    for mutation in mutations:
        test = first_failing_test(mutation, arguments.llvm)
        print(f"{mutation.name}: {f'fails {test}' if test else 'SURVIVES'}", flush=True)
        survivors += test is None
    print(f"{len(mutations) - survivors} of {len(mutations)} mutations fail a test")
    sys.exit(survivors > 0)


if __name__ == "__main__":
    main()
