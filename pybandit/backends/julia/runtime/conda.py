"""A script that installs a conda package: `python conda.py CHANNEL SPEC PREFIX`.

It runs as a subprocess, so that the installer starts no threads in the user's process.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler


async def install(channel: str, spec: str, prefix: Path) -> None:
    prefix.mkdir(parents=True, exist_ok=True)
    # Beside the prefix, so that files are hard-linked and not copied.
    with TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await rattler.solve(
            [channel],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False
        )


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
