"""Reads the command line, and runs the comparisons side by side."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from .cache import Cache
from .comparison import Comparison
from .inputs import REPOSITORY, Program, generated_path, generated_program, repository_programs
from .report import Report
from .steps import Steps
from .tools import Build, llvm_tool

PROGRESS_STEP = 200


def fail(message: str) -> NoReturn:
    print(f"compare-ir: {message}", file=sys.stderr)
    sys.exit(2)


def parse_arguments() -> argparse.Namespace:
    folder = REPOSITORY / "build/compare-ir"
    parser = argparse.ArgumentParser(prog="scripts/compare-ir", usage="%(prog)s [OPTION...] OLD [NEW]")
    parser.add_argument("--generator", type=Path, required=True)
    parser.add_argument("--built", type=Path, required=True)
    parser.add_argument("--pipelines", action="store_true")
    parser.add_argument("--llvm", default="19,22")
    parser.add_argument("--arch", default="sm_90,gfx90a")
    parser.add_argument("--generated", type=int, default=300)
    parser.add_argument("--only", action="append")
    parser.add_argument("--new-options", default="")
    parser.add_argument("--fill-cache", action="store_true")
    parser.add_argument(
        "--cache", type=Path, default=os.environ.get("OMPFORGE_COMPARE_CACHE", folder / "cache")
    )
    parser.add_argument("--report", type=Path, default=folder / "report")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path, nargs="?")
    return parser.parse_intermixed_args()


def check_loads(build: Build, llvm: str) -> None:
    """A plugin that fails on everything would agree with itself."""
    if f"OMPFORGE_CLANG_{llvm}" not in os.environ:
        fail(f"found no LLVM {llvm}; run scripts/setup")
    if missing := [path for path in [build.launcher, build.plugin(llvm)] if not path.is_file()]:
        fail(f"there is no {missing[0]}")
    result = build.run([llvm_tool(llvm, "opt"), "-load-pass-plugin", build.plugin(llvm), "-passes=ompforge"])
    if result.status != 0:
        fail(f"{build.plugin(llvm)} does not run: {result.messages.strip()}")


def chosen_programs(arguments: argparse.Namespace) -> list[Program]:
    def is_wanted(path: str) -> bool:
        return any(text in path for text in arguments.only or [""])

    seeds = [seed for seed in range(arguments.generated) if is_wanted(generated_path(seed))]
    if seeds and not arguments.generator.is_file():
        fail(f"there is no {arguments.generator}")
    programs = [program for program in repository_programs() if is_wanted(program.path)]
    return programs + [generated_program(arguments.generator, seed) for seed in seeds]


def main() -> None:
    arguments = parse_arguments()
    if arguments.jobs < 1:
        fail("--jobs needs a positive number")
    options = os.environ.get("OMPFORGE_OPTIONS", "")
    old = Build(arguments.old.resolve(), options)
    new = Build((arguments.new or arguments.built).resolve(), f"{options};{arguments.new_options}")
    if arguments.fill_cache:
        new = old
    versions = arguments.llvm.split(",")
    for llvm in versions:
        check_loads(old, llvm)
        check_loads(new, llvm)

    cache = Cache(arguments.cache.resolve())
    all_steps = [
        Steps(program, llvm, arch, old, cache)
        for program in chosen_programs(arguments)
        for llvm in versions
        for arch in arguments.arch.split(",")
    ]
    comparisons = [
        Comparison(steps, old, new, arguments.pipelines) for steps in all_steps if steps.suits_program
    ]
    report = Report(arguments.report)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for done, outcomes in enumerate(pool.map(lambda each: list(each.outcomes()), comparisons), 1):
            for outcome in outcomes:
                report.add(outcome)
            if done % PROGRESS_STEP == 0:
                print(
                    f"==> {done} of {len(comparisons)} inputs, {len(report.different)} differ",
                    file=sys.stderr,
                )
    report.finish()
    if not report.compared:
        fail("nothing was compared")
    sys.exit(1 if report.different else 0)


if __name__ == "__main__":
    main()
