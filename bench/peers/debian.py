"""A private apt, which downloads from the machine's Debian mirror and installs nothing.

It has its own source list, package lists and cache, and runs none of the system's hooks. It does
read the system's proxy settings, and it checks signatures as usual.
"""

import os
import platform
import tempfile
from pathlib import Path

from ..shell import BenchError, run

MIRROR_VARIABLE = "FIELDSMITH_DEBIAN_MIRROR"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

CONFIGURATION = """\
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
Dir::Etc::SourceList "{state}/sources.list";
Dir::Etc::SourceParts "/dev/null";
Dir::Etc::Preferences "/dev/null";
Dir::Etc::PreferencesParts "/dev/null";
Dir::State::Lists "{state}/lists";
Dir::State::status "/dev/null";
Dir::Cache "{state}/cache";
APT::Default-Release "";
Acquire::Languages "none";
"""


def own_release() -> str:
    """This machine's Debian release, or the current one on another system."""
    system = platform.freedesktop_os_release()
    return system.get("VERSION_CODENAME", "stable") if system["ID"] == "debian" else "stable"


def mirror() -> str:
    if chosen := os.environ.get(MIRROR_VARIABLE):
        return chosen
    query = ("indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    found = run("apt-get", *query, f"Release: {own_release()}", "Component: main").split()
    if not found:
        raise BenchError(f"apt's sources name no Debian mirror; set {MIRROR_VARIABLE} to one")
    return found[0]


def apt_get(kind: str, releases: list[str], *request: str, into: Path) -> None:
    """Run one request against `releases`; `kind` is "deb" or "deb-src". The newest version wins."""
    address = mirror()
    if not KEYRING.exists():
        raise BenchError(
            f"{KEYRING} is missing; run: sudo apt-get install --no-remove debian-archive-keyring"
        )
    with tempfile.TemporaryDirectory(dir=into) as scratch:
        state = Path(scratch)
        (state / "lists" / "partial").mkdir(parents=True)
        (state / "cache").mkdir()
        (state / "sources.list").write_text(
            "".join(f"{kind} [signed-by={KEYRING}] {address} {name} main\n" for name in releases)
        )
        (state / "apt.conf").write_text(CONFIGURATION.format(state=state))
        apt = ("apt-get", "--config-file", state / "apt.conf")
        run(*apt, "update")
        run(*apt, *request, cwd=into)


def unpack_source(package: str, into: Path) -> Path:
    """Return the folder that holds a source package, with Debian's patches applied."""
    apt_get("deb-src", [own_release()], "source", package, into=into)
    return next(path for path in into.glob(f"{package}-*") if path.is_dir())


def unpack_binary(package: str, releases: list[str], into: Path) -> str:
    """Unpack a binary package, without its dependencies, and return its version."""
    apt_get("deb", releases, "download", package, into=into)
    archive = next(into.glob(f"{package}_*.deb"))
    run("dpkg-deb", "--extract", archive, into)
    return run("dpkg-deb", "--field", archive, "Version").strip()
