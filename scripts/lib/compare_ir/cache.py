"""Keeps sources and results under the digest of what made them, so that checkouts can share one folder."""

import contextlib
import functools
import hashlib
import json
import os
import signal
import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .inputs import Program
from .tools import TIMED_OUT, Result

# These say nothing about the input.
INTERRUPTED = [TIMED_OUT, -signal.SIGINT, -signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP]


def digest(*parts: object) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return hashed.hexdigest()[:32]


@functools.cache
def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def write_once(path: Path, content: bytes) -> None:
    """Never replaces a file, even in a race: clang names kernels after the inode of their source."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as temporary, contextlib.suppress(FileExistsError):
        temporary.write(content)
        temporary.flush()
        os.link(temporary.name, path)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def sources(self, program: Program) -> Path:
        """The folder in which the program's paths hold."""
        folder = self.folder / "sources" / digest(program.files)
        for path, text in program.files:
            write_once(folder / path, text.encode())
        return folder

    def result(self, key: Sequence[object], work: Callable[[], Result]) -> Result:
        path = self.folder / "results" / digest(*key)
        if path.exists():
            head, _, output = zlib.decompress(path.read_bytes()).partition(b"\n")
            status, messages = json.loads(head)
            return Result(status, messages, output)
        result = work()
        if result.status not in INTERRUPTED:
            head = json.dumps([result.status, result.messages]).encode()
            write_once(path, zlib.compress(head + b"\n" + result.output, level=1))
        return result
