"""Reads the command line, and prints each measurement beside its target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from .kernels import GROWING, WHOLE_BUILD, Kernel
from .measure import MeasurementError, Stopwatch

GROWTH = 4
GROWTH_TARGET = 4.5
BUILD_TARGET = 1.1
# Below this, a difference of two runs of opt is mostly noise.
SHORTEST_SECONDS = 0.03


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/compile-time", usage="%(prog)s [OPTION...] [PREFIX]")
    parser.add_argument("--built", type=Path, required=True)
    parser.add_argument("--llvm", required=True)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--only", action="append")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--instructions", action="store_true")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("prefix", type=Path, nargs="?")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale need positive numbers")
    return arguments


def stopwatch_for(arguments: argparse.Namespace) -> Stopwatch:
    clang = os.environ.get(f"OMPFORGE_CLANG_{arguments.llvm}")
    if clang is None:
        raise MeasurementError(f"found no LLVM {arguments.llvm}; run scripts/setup")
    prefix = (arguments.prefix or arguments.built).resolve()
    launcher, plugin = prefix / "bin/ompforge", prefix / f"lib/ompforge/libompforge-{arguments.llvm}.so"
    if missing := [path for path in [launcher, plugin] if not path.is_file()]:
        raise MeasurementError(f"there is no {missing[0]}; run scripts/build --release")
    return Stopwatch(launcher, plugin, Path(clang), arguments.arch, arguments.runs)


def write_source(folder: Path, kernel: Kernel, size: int) -> Path:
    path = folder / f"{kernel.__name__}_{size}.c"
    path.write_text(kernel(size))
    return path


def print_heading(title: str, first: str, second: str) -> None:
    print(f"{title:20}{'N':>7}{first:>10}{second:>10}{'ratio':>8}{'target':>8}", flush=True)


def print_row(kernel: Kernel, size: int, first: float, second: float, target: float) -> bool:
    """Returns whether the target is met."""
    row = f"{kernel.__name__:20}{size:7}{first:10.2f}{second:10.2f}"
    if first < SHORTEST_SECONDS:
        print(f"{row}  too short to tell; raise --scale", flush=True)
        return False
    is_met = second / first <= target
    print(f"{row}{second / first:8.2f}{target:8}  {'met' if is_met else 'MISSED'}", flush=True)
    return is_met


def measure(arguments: argparse.Namespace, folder: Path) -> bool:
    """Returns whether all targets are met."""

    def chosen(sizes: dict[Kernel, int]) -> list[Kernel]:
        return [kernel for kernel in sizes if any(text in kernel.__name__ for text in arguments.only or [""])]

    stopwatch, verdicts = stopwatch_for(arguments), []
    cost, unit = (
        (stopwatch.plugin_instructions, "G") if arguments.instructions else (stopwatch.plugin_seconds, "s")
    )
    if chosen(GROWING):
        print_heading("The plugin alone", f"{unit} at N", f"{unit} at {GROWTH}N")
    for kernel in chosen(GROWING):
        size = max(1, round(GROWING[kernel] * arguments.scale))
        small, large = (cost(write_source(folder, kernel, n)) for n in [size, GROWTH * size])
        verdicts.append(print_row(kernel, size, small, large, GROWTH_TARGET))
    if chosen(WHOLE_BUILD):
        print_heading("The whole build", "s stock", "s plugin")
    for kernel in chosen(WHOLE_BUILD):
        stock, with_plugin = stopwatch.build_seconds(write_source(folder, kernel, WHOLE_BUILD[kernel]))
        verdicts.append(print_row(kernel, WHOLE_BUILD[kernel], stock, with_plugin, BUILD_TARGET))
    if not verdicts:
        raise MeasurementError("no kernel has such a name")
    return all(verdicts)


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            sys.exit(0 if measure(arguments, folder) else 1)
        except MeasurementError as error:
            print(f"compile-time: {error}", file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main()
