"""Times the plugin and clang on one source."""

import os
import re
import resource
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]
REWRITTEN = "[OF100]"


class MeasurementError(Exception):
    pass


def messages_of(command: Command) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "OMPFORGE_LIBRARY_DIR"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise MeasurementError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stderr


def cpu_seconds(command: Command, must_rewrite: bool) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    messages = messages_of(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # A refusal is quick, and would pass for a good result.
    if must_rewrite and REWRITTEN not in messages:
        raise MeasurementError(f"{' '.join(map(str, command))} rewrote no kernel:\n{messages}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def billions_of_instructions(command: Command) -> float:
    valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    if shutil.which("valgrind") is None:
        raise MeasurementError("counting instructions needs valgrind")
    [count] = re.findall(r"I +refs: +([\d,]+)", messages_of([*valgrind, *command]))
    return int(count.replace(",", "")) / 1e9


@dataclass(frozen=True)
class Stopwatch:
    launcher: Path
    plugin: Path
    clang: Path
    arch: str
    runs: int

    def plugin_seconds(self, source: Path) -> float:
        without, with_plugin = self.best_times(*self.opt_commands(source))
        return with_plugin - without

    def plugin_instructions(self, source: Path) -> float:
        without, with_plugin = self.opt_commands(source)
        cpu_seconds(with_plugin, must_rewrite=True)
        return billions_of_instructions(with_plugin) - billions_of_instructions(without)

    def opt_commands(self, source: Path) -> tuple[Command, Command]:
        """With no pass, and with the plugin's."""
        bitcode = source.with_suffix(".bc")
        raw = ["--offload-device-only", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm"]
        messages_of([*self.compiler(source, stock=True), *raw, "-o", bitcode])
        opt: Command = [self.clang.with_name("opt"), "-load-pass-plugin", self.plugin, bitcode]
        opt = [
            *opt,
            "-disable-output",
            "-disable-verify",
            "-discard-value-names",
            "-pass-remarks=ompforge",
            "-pass-remarks-missed=ompforge",
        ]
        return [*opt, "-passes=no-op-module"], [*opt, "-passes=ompforge"]

    def build_seconds(self, source: Path) -> tuple[float, float]:
        """Compiling and linking, stock and with the plugin."""
        output: Command = ["-o", source.with_suffix("")]
        stock = [*self.compiler(source, stock=True), *output]
        return self.best_times(
            stock, [*self.compiler(source, stock=False), "-Rpass=ompforge", "-Rpass-missed=ompforge", *output]
        )

    def best_times(self, stock: Command, with_plugin: Command) -> tuple[float, float]:
        # Taking turns spreads a busy spell of the machine over both.
        pairs = [(cpu_seconds(stock, False), cpu_seconds(with_plugin, True)) for _ in range(self.runs)]
        return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)

    def compiler(self, source: Path, stock: bool) -> Command:
        launcher = [str(self.launcher), "cc"] + ["--stock"] * stock
        return [*launcher, self.clang, "-O3", "-fopenmp", f"--offload-arch={self.arch}", source]
