"""An output is installed by make or by CMake, and then used as any other library would be."""

import os
import shlex
import subprocess

import pytest

from support.building import generate_into, output, require_tools
from support.machines import APPLE_LINK, MINGW, apple_compiler
from support.samples import SAMPLE_FOLDER

USER = """#include <stdio.h>
#include <linear_map.h>
int main(void) { return puts(s_target()) < 0; }
"""
PROJECT = """cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(linear_map 2 QUIET)
if(linear_map_FOUND)
    message(FATAL_ERROR "version 1 passed for version 2")
endif()
find_package(linear_map 1.0 REQUIRED)
find_package(linear_map REQUIRED)
add_executable(user user.c)
target_link_libraries(user fieldsmith::s)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "user.c").write_text(USER)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    spec = SAMPLE_FOLDER / "linear_map.toml"
    return generate_into(tmp_path / "a set", spec, prefix="s", targets=["portable"])


def files_in(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def use_with_pkg_config(work, lib):
    """Returns the shared libraries that the program needs."""
    require_tools("pkg-config")
    environment = os.environ | {"PKG_CONFIG_PATH": f"{lib}/pkgconfig", "LD_LIBRARY_PATH": str(lib)}
    flags = output("pkg-config", "--cflags", "--libs", "linear_map >= 1", env=environment)
    output("cc", "user.c", *shlex.split(flags), cwd=work)
    assert output(work / "a.out", env=environment) == "portable\n"
    return output("readelf", "-d", work / "a.out")


def use_with_cmake(work, prefix):
    require_tools("cmake")
    moved = prefix.rename(work / "moved")
    output("cmake", "-S", ".", "-B", "user", f"-DCMAKE_PREFIX_PATH={moved}", cwd=work)
    output("cmake", "--build", "user", cwd=work)
    assert output(work / "user/user") == "portable\n"


def test_make_installs_for_pkg_config_and_cmake(folder, tmp_path):
    prefix = tmp_path / "my prefix"
    output("make", "install", "CFLAGS=-O0", f"PREFIX={prefix}", cwd=folder)
    assert "[liblinear_map.so.1]" in use_with_pkg_config(tmp_path, prefix / "lib")
    use_with_cmake(tmp_path, prefix)

    # A program still runs against the library where it was built.
    output("cc", "user.c", f"-I{folder}", f"-L{folder}/build", "-llinear_map", cwd=tmp_path)
    assert output(tmp_path / "a.out", env={"LD_LIBRARY_PATH": f"{folder}/build"}) == "portable\n"


def test_a_staged_install_is_undone_by_uninstall(folder, tmp_path):
    stage = tmp_path / "it's staged"
    (stage / "usr/include").mkdir(parents=True)
    (stage / "usr/include/other.h").touch()
    settings = "CFLAGS=-O0", f"DESTDIR={stage}", "PREFIX=/usr", "LIBDIR=/usr/lib64", "VERSION=3.1"
    for _ in range(2):
        output("make", "install", *settings, cwd=folder)
    assert files_in(stage / "usr/lib64") == {
        *(f"liblinear_map.{suffix}" for suffix in ("a", "so", "so.3")),
        *(f"cmake/linear_map/linear_map{kind}.cmake" for kind in ("Config", "ConfigVersion")),
        "pkgconfig/linear_map.pc",
    }
    text = (stage / "usr/lib64/pkgconfig/linear_map.pc").read_text()
    assert text.startswith("prefix=/usr\nlibdir=${prefix}/lib64\n") and "Version: 3.1" in text
    output("make", "uninstall", *settings, cwd=folder)
    assert files_in(stage) == {"usr/include/other.h"}

    command = ["make", "install", *settings, "LIBDIR=lib"]
    refused = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert refused.returncode == 2 and "absolute" in refused.stderr


@pytest.mark.slow
@pytest.mark.parametrize("shared", ["OFF", "ON"])
def test_cmake_installs_for_pkg_config_and_cmake(folder, tmp_path, shared):
    require_tools("cmake")
    prefix, settings = tmp_path / "my prefix", f"-DBUILD_SHARED_LIBS={shared}"
    output("cmake", "-S", ".", "-B", "b", "-DCMAKE_INSTALL_LIBDIR=lib", settings, cwd=folder)
    output("cmake", "--build", "b", cwd=folder)
    output("cmake", "--install", "b", "--prefix", prefix, cwd=folder)
    assert ("[libs.so.1]" in use_with_pkg_config(tmp_path, prefix / "lib")) == (shared == "ON")
    use_with_cmake(tmp_path, prefix)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["lib/liblinear_map.dylib", "bin/liblinear_map.dll"])
def test_make_installs_for_other_systems(folder, tmp_path, library):
    require_tools(MINGW)
    tools = [f"CC={apple_compiler('x86_64')}", f"LDFLAGS={APPLE_LINK}"]
    if library.endswith(".dll"):
        tools = [f"CC={MINGW}"]
    settings = *tools, "AR=llvm-ar", f"PREFIX={tmp_path}/prefix"
    output("make", "install", *settings, cwd=folder)
    assert library in files_in(tmp_path / "prefix")
    output("make", "uninstall", *settings, cwd=folder)
    assert files_in(tmp_path / "prefix") == set()
