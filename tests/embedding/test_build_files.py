"""The output's Makefile and CMakeLists.txt, run as they are in a path with spaces."""

import os
import re
import subprocess

import pytest

from support.building import cases, generate_into, output, require, require_tools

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


def test_an_unoptimised_shared_library_has_the_c_that_its_assembly_calls(samples, tmp_path):
    folder = samples.copy("roots", tmp_path / "set")
    assert any(not c.with_suffix(".asm").exists() for c in folder.glob("src/avx512/roots_*.c"))
    make(folder, "build/libsample.so", "CFLAGS=-O0", "LDFLAGS=-Wl,--no-undefined")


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


GF2_8 = 'family = "field"\ncharacteristic = 2\ndegree = 8'


def tiny_map(folder, name, **flags):
    folder.mkdir(parents=True)
    (folder / "matrix.txt").write_text("11\n01\n")
    spec = f'name = "{name}"\nfamily = "linear-map"\nmatrix = "matrix.txt"'
    return generate_into(folder, spec, targets=["portable"], **flags)


def cmake_project(folder, lines, *options):
    require_tools("cmake")
    start = "cmake_minimum_required(VERSION 3.16)\nproject(user C)\n"
    (folder / "CMakeLists.txt").write_text(start + "\n".join(lines) + "\n")
    output("cmake", "-Werror=dev", "-S", ".", "-B", "build", *options, cwd=folder)
    done = subprocess.run(["cmake", "--build", "build"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_a_program_that_only_multiplies_links_nothing_else(tmp_path, tool):
    folder = generate_into(tmp_path / "set", GF2_8, prefix="s", targets=["avx2"])
    (tmp_path / "user.c").write_text(
        '#include "sample.h"\nint main(void) { s_elem a = {{0}}; s_mul(&a, &a, &a); return 0; }\n'
    )
    if tool == "make":
        make(folder, "build/libsample.a", "CFLAGS=-O1")
        library = folder / "build/libsample.a"
    else:
        cmake_project(tmp_path, ["add_subdirectory(set)"], "-DCMAKE_C_FLAGS=-O1")
        library = tmp_path / "build/set/libs.a"
    # Merging the objects shows that it is the sections, not the files, that keep kernels apart.
    output("ld", "-r", "--whole-archive", library, "-o", "whole.o", cwd=tmp_path)
    output("cc", "-Iset", "user.c", "whole.o", "-Wl,--gc-sections", cwd=tmp_path)
    assert output(tmp_path / "a.out") == ""
    kept = set(re.findall(r"(?m) (s_\w+)$", output("nm", tmp_path / "a.out")))
    helpers = {"s_runtime_cpu_features", "s_word_clmul_portable"}
    assert kept - helpers == {"s_mul", "s_mul_portable", "s_mul_avx2"}


def test_each_table_has_a_section_of_its_own(samples):
    build = samples.usual("mceliece")
    listed = output("objdump", "-t", build.folder / build.library)
    tables = re.findall(r"(?m) O (\S+)\s.* (s_table_\w+)$", listed)
    assert tables and all(section == f".rodata.{table}" for section, table in tables)


@pytest.mark.parametrize(
    "name", cases(["all", "check", "clean", "FORCE", "Makefile"], ["Makefile"])
)
@pytest.mark.parametrize("single_file", [False, True])
def test_make_builds_a_set_named_like_one_of_its_targets(tmp_path, name, single_file):
    folder = tiny_map(tmp_path / "set", name, single_file=single_file)
    os.utime(folder / "Makefile", (1000, 1000))
    assert "self-test passed" in make(folder, "all", "check", "CFLAGS=")


@pytest.mark.parametrize(
    "names",
    [
        "all clean install test package check",
        pytest.param("help depend preinstall edit_cache debug general", marks=pytest.mark.slow),
        pytest.param("VERSION LANGUAGES PROPERTIES PRIVATE STATIC TARGET", marks=pytest.mark.slow),
        pytest.param("ALIAS GLOBAL INTERFACE PROPERTY PUBLIC NOT", marks=pytest.mark.slow),
        pytest.param("Makefile CMakeFiles cmake_force library sources", marks=pytest.mark.slow),
    ],
)
def test_cmake_builds_sets_named_like_its_targets_and_the_project_s(tmp_path, names):
    lines = ["enable_testing()", "include(CPack)", "add_custom_target(check)"]
    for number, name in enumerate(names.split()):
        tiny_map(tmp_path / f"set{number}", name, single_file=True)
        (tmp_path / f"user{number}.c").write_text(
            f'#include "{name}.h"\nint main(void) {{ return !*{name}_target(); }}\n'
        )
        lines += [
            f"add_subdirectory(set{number})",
            f"add_executable(user{number} user{number}.c)",
            f"target_link_libraries(user{number} fieldsmith::{name})",
        ]
    cmake_project(tmp_path, lines)
    for number, name in enumerate(names.split()):
        assert output(tmp_path / f"build/user{number}") == ""
        assert (tmp_path / f"build/set{number}/lib{name}.a").exists()


def test_a_cmake_target_has_the_prefix_s_name_if_that_is_free_and_no_other_is_given(tmp_path):
    for name in ("test", "check"):
        tiny_map(tmp_path / name, name, single_file=True)
    lines = [
        "add_subdirectory(test)",
        "target_compile_definitions(test PRIVATE TEST_NO_SYSTEM_RANDOM)",
        "set(CHECK_CMAKE_TARGET mine)",
        "add_subdirectory(check)",
        "add_custom_target(check DEPENDS mine)",
    ]
    cmake_project(tmp_path, lines)
    assert "Built target mine" in output("cmake", "--build", "build", "-t", "check", cwd=tmp_path)
