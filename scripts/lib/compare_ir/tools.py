"""Runs LLVM's tools and a build of the plugin, and records the outcome in a form that repeats."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT = 600
TIMED_OUT = 124

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Result:
    status: int
    messages: str
    output: bytes


@dataclass(frozen=True)
class Build:
    """An installation or a build folder, and the options that its plugin gets."""

    prefix: Path
    options: str = ""

    @property
    def launcher(self) -> Path:
        return self.prefix / "bin/ompforge"

    def plugin(self, llvm: str) -> Path:
        return self.prefix / f"lib/ompforge/libompforge-{llvm}.so"

    def run(self, command: Command, stdin: bytes = b"", folder: Path | None = None) -> Result:
        variables = {"OMPFORGE_OPTIONS": self.options, "OMPFORGE_IN_DEVICE_LINK": "1"}
        result = run(command, stdin, folder, variables)
        return Result(result.status, result.messages.replace(f"{self.prefix}/", "PREFIX/"), result.output)


def llvm_tool(llvm: str, name: str) -> Path:
    return Path(os.environ[f"OMPFORGE_CLANG_{llvm}"]).with_name(name)


def run(
    command: Command, stdin: bytes = b"", folder: Path | None = None, variables: dict[str, str] | None = None
) -> Result:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OMPFORGE_")}
    environment |= {"LLVM_DISABLE_SYMBOLIZATION": "1", "RUST_BACKTRACE": "0"} | (variables or {})
    try:
        done = subprocess.run(
            command,
            input=stdin,
            cwd=folder,
            env=environment,
            capture_output=True,
            timeout=TIME_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Result(TIMED_OUT, f"error: took over {TIME_LIMIT} seconds\n", b"")
    # Stack dumps hold addresses, and clang's temporary files have random names.
    messages = re.split("PLEASE submit a bug report|Stack dump", done.stderr.decode(errors="replace"))[0]
    messages = re.sub(r"-[0-9a-f]{6}\.(?=\w)", ".", messages)
    return Result(done.returncode, messages, done.stdout if done.returncode == 0 else b"")
