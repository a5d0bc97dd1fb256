"""The output's Makefile and CMakeLists.txt, run as they are in a path with spaces."""

import os
import re
import subprocess

import pytest

from support.building import output, require, require_tools

USER = """#include <cstdio>
#include "sample.h"
int main()
{
    uint8_t in[S_COLUMNS * 64] = {}, out[S_ROWS * 64] = {};
    for (int column = 0; column < S_COLUMNS; column++)
        in[65 * column] = 1;
    s_apply(out, in, 64);
    for (uint8_t byte : out)
        if (byte)
            return std::puts(s_target()) < 0;
    return 1;
}
"""


@pytest.fixture
def folder(samples, tmp_path):
    return samples.copy("linear_map", tmp_path / "my project/a set")


def make(folder, *arguments, **environment):
    return output(
        "make", "--no-print-directory", *arguments, cwd=folder, env=os.environ | environment
    )


def test_cc_cflags_and_ar_are_honoured_in_the_environment(folder):
    for name, tool in (("my-cc", "clang"), ("my-ar", "ar")):
        (folder / name).write_text(f'#!/bin/sh\necho "$*" >>{name}.log\nexec {tool} "$@"\n')
        (folder / name).chmod(0o755)
    tools = {"CC": "./my-cc", "AR": "./my-ar", "CFLAGS": "-O1 -DMINE='a b'", "LDFLAGS": "-s"}
    assert "self-test passed" in make(folder, "all", "check", **tools)
    calls = (folder / "my-cc.log").read_text().splitlines()
    assert len([call for call in calls if " -c " in call]) == len(list(folder.rglob("*.c.o"))) > 3
    assert all("-O1 -DMINE=a b" in call for call in calls)
    assert [call.endswith(" -s") for call in calls[-2:]] == [True, True]
    assert (folder / "my-ar.log").read_text().startswith("rcs build/libsample.a")

    assert "my-cc" not in make(folder, **tools)
    assert "src/api.c" in make(folder, **tools | {"CFLAGS": "-O0"})
    make(folder, "clean")
    assert [path for path in (folder / "build").rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("target", ["portable", "sse2", "avx2"])
def test_the_targets_can_be_capped(folder, target):
    require(target)
    assert make(folder, "check", f"MAX_TARGET={target}").endswith(f"on target {target}\n")
    assert not (folder / "build/vpclmul").exists()
    assert (folder / "build/avx2").exists() == (target == "avx2")


def test_an_unknown_cap_is_refused(folder):
    done = subprocess.run(["make", "MAX_TARGET=avx"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert "must be one of: portable sse2" in done.stderr


def test_a_missing_nasm_gives_a_notice_and_the_c_kernels(folder):
    report = make(folder, "check", "NASM=no-such-nasm", "MAX_TARGET=sse2")
    assert "notice: nasm" in report
    assert "self-test passed on target sse2" in report
    assert not list(folder.glob("build/*/*.asm.o"))


def test_any_build_system_may_compile_every_c_file_with_no_flags(folder):
    output("cc", "-std=c11", *folder.glob("src/**/*.c"), "test/selftest.c", cwd=folder)
    assert "self-test passed" in output(folder / "a.out")


@pytest.mark.parametrize(
    ("options", "target", "assembled"),
    [
        (["-DS_MAX_TARGET=avx2"], "avx2", True),
        (["-DS_MAX_TARGET=sse2", "-DS_ASM=OFF"], "sse2", False),
    ],
)
def test_a_cmake_project_in_cpp_takes_the_folder(folder, options, target, assembled):
    require_tools("cmake")
    require(target)
    project = folder.parent
    (project / "user.cpp").write_text(USER)
    (project / "CMakeLists.txt").write_text(
        'cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\nadd_subdirectory("a set" set)\n'
        "add_executable(user user.cpp)\ntarget_link_libraries(user s)\n"
    )
    output("cmake", "-S", ".", "-B", "build", *options, cwd=project)
    output("cmake", "--build", "build", cwd=project)
    assert output(project / "build/user") == f"{target}\n"
    members = output("ar", "t", project / "build/set/libs.a")
    assert bool(re.search(r"_asm\.o", members)) == assembled
    assert "vpclmul" not in members
