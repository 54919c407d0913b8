"""Turns a result into text in which local names do not show, and two such texts into a diff."""

import re
import tempfile
from pathlib import Path

from .cache import digest
from .tools import Result, llvm_tool, run

# What differs between equal modules. The device's IR is compared by itself, so its image can go.
NOISE = re.compile(r"^(?:; ModuleID|@llvm\.embedded\.object).*\n", re.MULTILINE)
PREDECESSORS = re.compile(r": +; preds = .*")
NUMBERING = re.compile(r"(?<=[%!#])\d+|^\d+(?=:)", re.MULTILINE)


def module_text(llvm: str, bitcode: bytes) -> str:
    printed = run([llvm_tool(llvm, "opt"), "-discard-value-names", "-disable-verify", "-S"], bitcode)
    if printed.status != 0:
        # Two modules that cannot be printed must not pass as equal.
        return f"cannot print {digest(bitcode)}: {printed.messages}"
    return PREDECESSORS.sub(":", NOISE.sub("", printed.output.decode(errors="backslashreplace")))


def listing(llvm: str, result: Result) -> str:
    messages = "".join(f"; {line}\n" for line in result.messages.splitlines())
    module = module_text(llvm, result.output) if result.output else ""
    return f"; exit status {result.status}\n{messages}{module}"


def readable_diff(old: str, new: str) -> str:
    """One new value renumbers all later ones, so the numbers show only if nothing else differs."""
    return unified_diff(NUMBERING.sub("_", old), NUMBERING.sub("_", new)) or unified_diff(old, new)


def unified_diff(old: str, new: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "old").write_text(old)
        Path(scratch, "new").write_text(new)
        # Status 1 means that the files differ.
        command = "diff -a -u -F '^define' --label old --label new old new || test $? = 1"
        return run(["sh", "-c", command], folder=Path(scratch)).output.decode()
