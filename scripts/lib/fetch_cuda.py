"""Installs NVIDIA's compiler tools from conda-forge into the folder given as the argument."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler

PACKAGES = [
    "cuda-version=12.6",
    "cuda-nvcc-tools",
    "cuda-nvvm-tools",
    "cuda-nvcc-impl",
    "cuda-cudart-dev",
    "cuda-cuobjdump",
]


async def install(prefix: Path) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=system)
    with tempfile.TemporaryDirectory() as cache:
        await rattler.install(records, prefix, cache_dir=Path(cache), show_progress=False)
    (prefix / "include").symlink_to("targets/x86_64-linux/include")


asyncio.run(install(Path(sys.argv[1])))
