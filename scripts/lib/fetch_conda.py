"""fetch_conda.py FOLDER PACKAGE...: installs packages from conda-forge into the folder."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(prefix: Path, packages: list[str]) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
    with tempfile.TemporaryDirectory() as cache:
        await rattler.install(records, prefix, cache_dir=Path(cache), show_progress=False)


asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
