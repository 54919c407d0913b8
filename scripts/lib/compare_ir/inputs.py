"""Finds the programs to compare: the lit suite's sources, the workloads and generated programs."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
SOURCES = (".c", ".cpp", ".ll")
CLANG_FLAG = re.compile(r"-(D\w+(=[^%$'\"]*)?|std=\S+|g|gline-tables-only|O[0-2sz]|f[a-z][\w=-]+)")
NOT_FOR_ONE_DEVICE = re.compile(r"-f(openmp|no-openmp|openmp-targets=.*|pass-plugin=.*|iletype=.*|p-.*|un)")
# As a flag of `ompforge`, in the variable, as a pass's parameter, or as a pass's name.
PLUGIN_OPTION = re.compile(
    r"(?:--|OPTIONS=|[<;]|-passes='?omp-)(disable=omp-[\w,+-]+|no-fp-atomics|spin\b|fp-strict(?:=[\w,+]+)?)"
)
# The flag decides whether NVIDIA's runtime is in the module, so one generated program in this many gets it.
LTO_SHARE = 3


@dataclass(frozen=True, order=True)
class Setting:
    flags: tuple[str, ...] = ()
    plugin_options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Program:
    """One source, compiled once with the extra flags of each of `units` and then linked."""

    path: str
    # The paths and texts of the source and of the files that it includes.
    files: tuple[tuple[str, str], ...]
    setting: Setting
    units: tuple[tuple[str, ...], ...] = ((),)

    @property
    def text(self) -> str:
        return self.files[0][1]

    @property
    def is_ir(self) -> bool:
        return self.path.endswith(".ll")

    @property
    def is_generated(self) -> bool:
        return self.path.startswith("generated/")

    @property
    def is_test(self) -> bool:
        return self.path.startswith("lit-tests/")

    @property
    def level(self) -> str:
        return next((flag[1:] for flag in reversed(self.setting.flags) if flag.startswith("-O")), "O3")


def with_includes(path: str, texts: dict[str, str]) -> tuple[tuple[str, str], ...]:
    found: dict[str, str] = {}
    waiting = [path]
    while waiting:
        each = waiting.pop()
        if each in texts and each not in found:
            found[each] = texts[each]
            names = re.findall(r'^\s*#\s*include\s*"(.*?)"', texts[each], re.MULTILINE)
            waiting += [os.path.normpath(Path(each).parent / name) for name in names]
    return tuple(found.items())


def settings_in_run_lines(test: str, name: str) -> set[Setting]:
    """The flags and plugin options of each command that mentions the file `name`."""
    found = set()
    for line in re.findall(r"(?:RUN|DEFINE):(.*)", re.sub(r"\\\n.*?RUN:", " ", test)):
        options = tuple(sorted(set(PLUGIN_OPTION.findall(line))))
        for words in (command.split() for command in re.split(r"\||&&", line)):
            if "FileCheck" not in words and any(word.split("/")[-1] == name for word in words):
                flags = [word for word in words if CLANG_FLAG.fullmatch(word)]
                flags = [flag for flag in flags if not NOT_FOR_ONE_DEVICE.fullmatch(flag)]
                found.add(Setting(tuple(sorted(flags)), options))
    return found


def repository_programs() -> Iterator[Program]:
    folders = [REPOSITORY / "lit-tests", REPOSITORY / "benchmarks/workloads"]
    texts = {
        str(path.relative_to(REPOSITORY)): path.read_text(errors="replace")
        for path in sorted(path for folder in folders for path in folder.rglob("*"))
        if path.suffix in [*SOURCES, ".h", ".test"]
    }
    # For each source, the text with its RUN lines and its name there.
    tests: dict[str, tuple[str, str]] = {}
    for path, text in list(texts.items()):
        head, *parts = re.split(r"^(?://|[#;])--- (.+)\n", text, flags=re.MULTILINE)
        if not parts:
            tests[path] = (text, "%s")
        for name, part in zip(parts[::2], parts[1::2], strict=True):
            texts[f"{path}/{name}"] = part
            tests[f"{path}/{name}"] = (head, name)
    for path, (test, name) in tests.items():
        if not path.endswith(SOURCES):
            continue
        settings = settings_in_run_lines(test, name) or {Setting()}
        if path.endswith(".ll"):
            settings = {Setting((), each.plugin_options) for each in settings}
        yield from (Program(path, with_includes(path, texts), setting) for setting in sorted(settings))


def generated_path(seed: int) -> str:
    return f"generated/{seed}.c"


def generated_program(generator: Path, seed: int) -> Program:
    path = generated_path(seed)
    text = subprocess.run([generator, "show", str(seed)], capture_output=True, text=True, check=True).stdout
    flags = ("-fopenmp-offload-mandatory",) + ("-foffload-lto",) * (seed % LTO_SHARE == LTO_SHARE - 1)
    units = ((), ("-DSECOND_FILE",)) if "SECOND_FILE" in text else ((),)
    return Program(path, ((path, text),), Setting(flags), units)
