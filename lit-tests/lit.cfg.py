"""One suite for every LLVM version. scripts/lit runs it; docs/development.md lists the substitutions."""

import os
import shlex
from pathlib import Path
from typing import Any

import lit.formats

suite: Any = globals()["config"]
runner: Any = globals()["lit_config"]

if "llvm" not in runner.params:
    runner.fatal("run this suite through scripts/lit")

version: str = runner.params["version"]
llvm = Path(runner.params["llvm"])
cuda = Path(runner.params["cuda"])
prefix = Path(runner.params["prefix"])
tests = Path(__file__).parent
libraries = Path(os.environ.get("OMPFORGE_LIBRARY_DIR", prefix / "lib/ompforge")).absolute()
plugin = libraries / f"libompforge-{version}.so"
ompforge = prefix / "bin/ompforge"

suite.name = f"llvm-{version}"
suite.test_format = lit.formats.ShTest()
suite.suffixes = [".ll", ".c", ".cpp", ".f90", ".test"]
suite.excludes = ["Inputs", "tools"]
suite.test_source_root = str(tests)
suite.test_exec_root = str(tests.parent / "build" / f"lit-{version}")
suite.available_features.add(f"llvm{version}")
if version == "22" and (llvm / "bin/flang").exists():
    suite.available_features.add("flang")

suite.environment.update(
    PATH=os.pathsep.join([str(llvm / "bin"), str(cuda / "bin"), os.environ["PATH"]]),
    HOME=str(Path.home()),
    CUDA_PATH=str(cuda),
    OMPFORGE=str(ompforge),
    OMPFORGE_LIBRARY_DIR=str(libraries),
    OMPFORGE_LLVM=str(llvm),
    OMPFORGE_OPTIONS="fatal-faults",
    OMPFORGE_PLUGIN=str(plugin),
    OMP_TARGET_OFFLOAD="mandatory",
)

commands: dict[str, list[object]] = {
    "%ompforge": [ompforge],
    "%plugin": [plugin],
    "%prefix": [prefix],
    "%llvm-version": [version],
    "%repository": [tests.parent],
    "%opt": ["opt", "-load-pass-plugin", plugin],
    "%opt-twice": [tests / "tools/opt-twice"],
    "%cc": [ompforge, "cc", "clang", "-fopenmp"],
    "%cxx": [ompforge, "cc", "clang++", "-fopenmp"],
    "%fc": [ompforge, "cc", "flang", "-fopenmp"],
    "%stock-cc": [ompforge, "cc", "--stock", "clang", "-fopenmp"],
    "%stock-cxx": [ompforge, "cc", "--stock", "clang++", "-fopenmp"],
    "%raw-ir": [tests / "tools/offload", "raw-ir"],
    "%device-ir": [tests / "tools/offload", "device-ir"],
    "%host-ir": [tests / "tools/offload", "host-ir"],
    "%remarks": [tests / "tools/offload", "remarks"],
    "%sim-run": [tests / "tools/offload", "sim-run"],
    "%sim-run-rewritten": [tests / "tools/offload", "sim-run-rewritten"],
    "%lds-lower": [tests / "tools/lds-lower"],
    "%lds-generated": [tests / "tools/lds-generated"],
}
# Longest first, so that %opt does not take the start of %opt-twice.
for name in sorted(commands, key=len, reverse=True):
    suite.substitutions.append((name, shlex.join(map(str, commands[name]))))
