"""The commands that take one program towards a binary, for one LLVM and one architecture."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .cache import Cache, file_digest
from .inputs import Program
from .tools import Build, Result, llvm_tool, run

NVIDIA, AMD = "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"
REMARK_KINDS = ["", "-missed", "-analysis"]
OPT_REMARKS = [f"-pass-remarks{kind}=ompforge" for kind in REMARK_KINDS]
CLANG_REMARKS = [f"-Rpass{kind}=ompforge" for kind in REMARK_KINDS]


@dataclass(frozen=True)
class Steps:
    """A step takes its result from the cache if it runs no plugin, or that of `baseline`."""

    program: Program
    llvm: str
    arch: str
    baseline: Build
    cache: Cache

    @property
    def triple(self) -> str:
        return AMD if self.arch.startswith("gfx") else NVIDIA

    @property
    def suits_program(self) -> bool:
        other = "nvptx" if self.triple == AMD else "amdgcn"
        return not (self.program.is_ir and f'target triple = "{other}' in self.program.text)

    @property
    def has_link_pipeline(self) -> bool:
        return self.triple == AMD or "-foffload-lto" in self.program.setting.flags

    def raw_bitcode(self, unit: Sequence[str]) -> Result:
        if self.program.is_ir:
            target = [] if "target triple" in self.program.text else [f"-mtriple={self.triple}"]
            return self.opt(None, target, self.program.text.encode())
        flags = [*unit, "--offload-device-only", "-Xclang", "-disable-llvm-passes"]
        # As in the lit suite; the other inputs go without names, as in a user's build.
        flags += ["-fno-discard-value-names"] * self.program.is_test
        compiled = self.clang(None, flags)
        if compiled.status != 0:
            return compiled
        verified = self.opt(None, ["-disable-output"], compiled.output)
        return compiled if verified.status == 0 else verified

    def passes(self, build: Build | None, pipeline: str, bitcode: bytes) -> Result:
        flags = [f"-passes={pipeline}", *OPT_REMARKS]
        flags += [f"-mcpu={self.arch}"] * (self.triple == AMD)
        flags += ["-discard-value-names"] * (not self.program.is_test)
        flags += ["-internalize-public-api-list=__omp_offloading_*,__omp_rtl_*"] * ("internalize" in pipeline)
        return self.opt(build, flags, bitcode)

    def link(self, build: Build, objects: list[bytes]) -> Result:
        """Approximates the device link: it joins the objects and the runtime, and runs the LTO pipeline."""
        with tempfile.TemporaryDirectory() as scratch:
            names = [f"{index}.bc" for index in range(len(objects))]
            for name, bitcode in zip(names, objects, strict=True):
                Path(scratch, name).write_bytes(bitcode)
            linker = self.tool("llvm-link")
            joined = run([linker, "--suppress-warnings", *names, self.device_runtime()], folder=Path(scratch))
        if joined.status != 0:
            return joined
        # Tests in IR have kernels of any name.
        first = "" if self.program.is_ir else "internalize,"
        # LLVM's linkers optimize for size through attributes alone.
        level = "O2" if self.program.level in ["Os", "Oz"] else self.program.level
        return self.passes(build, f"{first}lto<{level}>", joined.output)

    def clang(self, build: Build | None, flags: Sequence[str]) -> Result:
        folder = self.cache.sources(self.program)
        compiler = self.tool("clang++" if self.program.path.endswith(".cpp") else "clang")
        arguments = [str(compiler), self.program.path, "-fopenmp", f"--offload-arch={self.arch}", "-O3"]
        # Asking for remarks also makes clang track source lines, as the plugin does.
        arguments += [*self.program.setting.flags, *flags, *CLANG_REMARKS]
        arguments += ["-fno-crash-diagnostics", "-fno-caret-diagnostics", "-c", "-emit-llvm"]
        runner = self.with_options(build or self.baseline)
        launcher = [str(runner.launcher), "cc"] + ["--stock"] * (build is None)

        def compile_source() -> Result:
            with tempfile.TemporaryDirectory() as scratch:
                output = Path(scratch, "module.bc")
                result = runner.run([*launcher, *arguments, "-o", output], folder=folder)
                return replace(result, output=output.read_bytes()) if result.status == 0 else result

        key: list[object] = [self.program.files, arguments]
        if build:
            # Kernels are named after their source's place on the disk, which a copy of the cache changes.
            source = (folder / self.program.path).stat()
            key += [source.st_dev, source.st_ino, file_digest(self.baseline.launcher)]
        return self.cached(build, key, compile_source)

    def opt(self, build: Build | None, flags: Sequence[str], module: bytes) -> Result:
        # Without the order of uses, equal modules mostly have equal bytes and need not be printed.
        arguments = ["-preserve-bc-uselistorder=false", *flags]

        def optimize() -> Result:
            if build is None:
                return run([self.tool("opt"), *arguments], module)
            plugin = f"-load-pass-plugin={build.plugin(self.llvm)}"
            return self.with_options(build).run([self.tool("opt"), plugin, *arguments], module)

        return self.cached(build, [arguments, module], optimize)

    def cached(self, build: Build | None, key: list[object], work: Callable[[], Result]) -> Result:
        # By identity, so that one build on both sides tests that the plugin is deterministic.
        if build is not None and build is not self.baseline:
            return work()
        clang = self.tool("clang").stat()
        plugin = [file_digest(build.plugin(self.llvm)), self.with_options(build).options] if build else []
        return self.cache.result([self.llvm, clang.st_size, clang.st_mtime, *plugin, *key], work)

    def with_options(self, build: Build) -> Build:
        options = [*self.program.setting.plugin_options, build.options]
        return replace(build, options=";".join(filter(None, options)))

    def device_runtime(self) -> Path:
        libraries = self.tool("clang").parents[1] / "lib"
        vendor = "amdgpu" if self.triple == AMD else "nvptx"
        if self.llvm == "19":
            return libraries / f"libomptarget-{vendor}-{self.arch}.bc"
        if self.llvm == "20":
            return libraries / f"libomptarget-{vendor}.bc"
        return libraries / self.triple / f"libomptarget-{vendor}.bc"

    def tool(self, name: str) -> Path:
        return llvm_tool(self.llvm, name)
