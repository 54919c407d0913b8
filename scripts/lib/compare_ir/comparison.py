"""Takes one program through each stage with both builds, and says how they came out."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from .listing import listing, module_text
from .steps import Steps
from .tools import Build, Result

# The shortest pipeline with the plugin's hooks at the start and the end of a compile.
COMPILE_HOOKS = "default<O0>"


@dataclass(frozen=True)
class Uncompiled:
    name: str
    error: str


@dataclass(frozen=True)
class Compared:
    name: str
    stage: str
    # Whether the old plugin's IR is other than that of no plugin, where that is known.
    changed: bool | None
    has_rewritten_kernel: bool
    old_error: str | None
    # The old and the new listing, if they differ.
    listings: tuple[str, str] | None


Outcome = Uncompiled | Compared


def first_error(result: Result) -> str:
    lines = result.messages.splitlines() or [f"exit status {result.status}"]
    return next((line for line in lines if "error:" in line.lower()), lines[-1])


@dataclass(frozen=True)
class Comparison:
    steps: Steps
    old: Build
    new: Build
    pipelines: bool

    def outcomes(self) -> Iterator[Outcome]:
        steps, program = self.steps, self.steps.program
        old_objects, new_objects = [], []
        for unit in program.units:
            old, new = yield from self.compile(unit)
            old_objects.append(old.output)
            new_objects.append(new.output)
        if not self.pipelines:
            return
        if steps.has_link_pipeline and all(old_objects + new_objects):
            yield self.judge("link", (), steps.link(self.old, old_objects), steps.link(self.new, new_objects))
        if not program.is_ir and not program.is_generated and all(old_objects):
            yield self.judge("host", (), *self.both(partial(steps.clang, flags=[])))

    def compile(self, unit: Sequence[str]) -> Generator[Outcome, None, tuple[Result, Result]]:
        """Returns the results of the last stage that it ran."""
        steps, program = self.steps, self.steps.program
        raw = steps.raw_bitcode(unit)
        if raw.status != 0:
            return (yield from self.compile_in_clang(unit, raw))
        # Tests in IR call the passes by name. For the others, LDS lowering stands in for the link.
        own, stock = ("ompforge", "verify") if program.is_ir else (f"{COMPILE_HOOKS},omp-lds", COMPILE_HOOKS)
        old, new = self.both(partial(steps.passes, pipeline=own, bitcode=raw.output))
        yield self.judge("passes", unit, old, new, self.differs_from_stock(old, stock, raw.output))
        if self.pipelines:
            kind = "lto-pre-link" if "-foffload-lto" in program.setting.flags else "default"
            old, new = self.both(
                partial(steps.passes, pipeline=f"{kind}<{program.level}>", bitcode=raw.output)
            )
            yield self.judge("compile", unit, old, new)
        return old, new

    def compile_in_clang(
        self, unit: Sequence[str], raw: Result
    ) -> Generator[Outcome, None, tuple[Result, Result]]:
        """Clang's IR for some reductions is invalid until the plugin has repaired it, so opt cannot read it."""
        old = new = raw
        if not self.steps.program.is_ir:
            old, new = self.both(partial(self.steps.clang, flags=[*unit, "--offload-device-only"]))
        if old.status != 0:
            yield Uncompiled(self.name(unit), first_error(old))
        if old.status == 0 or old != new:
            yield self.judge("clang", unit, old, new)
        return old, new

    def both(self, step: Callable[[Build], Result]) -> tuple[Result, Result]:
        return step(self.old), step(self.new)

    def differs_from_stock(self, old: Result, pipeline: str, bitcode: bytes) -> bool:
        if old.status != 0:
            return False

        def verdict() -> Result:
            stock = self.steps.passes(None, pipeline, bitcode).output
            text = partial(module_text, self.steps.llvm)
            return Result(int(stock != old.output and text(stock) != text(old.output)), "", b"")

        return bool(self.steps.cached(None, [pipeline, bitcode, old.output], verdict).status)

    def judge(
        self, stage: str, unit: Sequence[str], old: Result, new: Result, changed: bool | None = None
    ) -> Compared:
        texts = ("", "") if old == new else (listing(self.steps.llvm, old), listing(self.steps.llvm, new))
        return Compared(
            name=self.name(unit),
            stage=stage,
            changed=changed,
            has_rewritten_kernel="[OF100]" in old.messages,
            old_error=first_error(old) if old.status != 0 else None,
            listings=texts if texts[0] != texts[1] else None,
        )

    def name(self, unit: Sequence[str]) -> str:
        program, setting = self.steps.program, self.steps.program.setting
        words = [program.path, *setting.flags, *unit, *setting.plugin_options]
        return " ".join([*words, f"llvm{self.steps.llvm}", self.steps.arch])
