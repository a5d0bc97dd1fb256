"""Unpacks Bochs 3 into the user's cache. The tests run on it what this CPU or valgrind cannot.

It comes from Debian 13 with every library that it links against, so it runs on older systems too.
Version 2.7, of Debian 12, gives wrong results for some of the instructions that we use.
"""

import os
import platform
import shutil
import sys
from pathlib import Path

from bench.peers import debian
from bench.peers.cache import cached
from bench.shell import BenchError, run

_RELEASE = "trixie"


def _unpack(folder: Path) -> str:
    archives = folder / "archives"
    (archives / "partial").mkdir(parents=True)
    request = "install", "--yes", "--download-only", "--no-install-recommends"
    place = f"--option=Dir::Cache::Archives={archives}"
    debian.apt_get("deb", [_RELEASE], *request, place, "bochs", "bochs-term", into=folder)
    for pattern in ("bochs_*", "bochs-term_*", "lib*", "zlib*"):
        for archive in archives.glob(pattern):
            run("dpkg-deb", "--extract", archive, folder)
    version = run("dpkg-deb", "--field", next(archives.glob("bochs_*")), "Version").strip()
    shutil.rmtree(archives)
    return version


def installation() -> Path:
    """Returns the folder that holds Bochs's usr/. The first call downloads it."""
    return cached("bochs", _unpack)[0]


def main() -> None:
    """Fetches Bochs ahead of the tests. Without it the others can still run."""
    if os.environ.get("SYSTEM_PACKAGES") == "skip" or platform.machine() != "x86_64":
        return
    try:
        installation()
    except (BenchError, OSError) as error:
        print(f"notice: the tests that need Bochs will fail: {error}", file=sys.stderr)


if __name__ == "__main__":
    main()
