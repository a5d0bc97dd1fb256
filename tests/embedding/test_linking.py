"""The compiled library as a linker, a C++ compiler and an older CPU meet it."""

import re
import shutil
import subprocess

import pytest

from support.building import generate_into, make

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 9\n[fft]\ncoefficients = 5'


def output(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = generate_into(tmp_path_factory.mktemp("with a space "), FIELD, prefix="one")
    make(made, "CFLAGS=-O1 -fcf-protection")
    return made


def test_every_external_symbol_has_the_prefix(folder):
    listed = output("nm", "-g", "--defined-only", "build/libsample.a", cwd=folder)
    names = re.findall(r"^\w+ \w (\S+)$", listed, re.MULTILINE)
    assert len(names) > 40
    assert [name for name in names if not name.startswith("one_")] == []


def test_the_shared_library_exports_the_header_alone(folder):
    listed = output("nm", "-D", "--defined-only", "build/libsample.so", cwd=folder)
    declared = re.findall(r"^[a-z].*\b(one_\w+)\(", (folder / "sample.h").read_text(), re.MULTILINE)
    assert sorted(line.split()[-1] for line in listed.splitlines()) == sorted(declared)


def test_every_macro_of_the_header_has_the_prefix(folder):
    macros = re.findall(r"^#define (\w+)", (folder / "sample.h").read_text(), re.MULTILINE)
    assert "ONE_STACK_BYTES" in macros
    assert all(macro.startswith("ONE_") for macro in macros)


def test_assembly_keeps_the_stack_and_control_flow_protected(folder):
    assert list(folder.glob("build/*/*.asm.o"))
    whole = "-Wl,--whole-archive", "build/libsample.a", "-Wl,--no-whole-archive"
    strict = "-Wl,-z,text", "-Wl,-z,cet-report=error", "-Wl,--fatal-warnings"
    output("cc", "-shared", "-nostartfiles", *whole, *strict, "-o", "whole.so", cwd=folder)
    assert re.search(r"GNU_STACK.* RW ", output("readelf", "-lW", "whole.so", cwd=folder))


def test_two_prefixes_share_a_program_in_c99_and_cpp(folder, tmp_path):
    other = generate_into(tmp_path, FIELD, prefix="two", targets=["portable"])
    make(other, "build/libsample.a", "CFLAGS=-O0")
    includes = "".join(f'#include "{f / "sample.h"}"\n' for f in (folder, other, folder))
    (tmp_path / "both.c").write_text(
        includes + "int main(void) { one_elem a; two_elem b; one_from_uint(&a, 1);"
        " two_from_uint(&b, 1); return one_equal(&a, &a) + two_equal(&b, &b) - 2; }\n"
    )
    libraries = [f / "build/libsample.a" for f in (folder, other)]
    for compiler in (("cc", "-std=c99"), ("c++", "-std=c++11", "-x", "c++")):
        flags = "-Wall", "-Wpedantic", "-Werror"
        output(*compiler, *flags, "both.c", "-x", "none", *libraries, "-o", "both", cwd=tmp_path)
        assert output(tmp_path / "both") == ""


@pytest.mark.parametrize(
    ("cpu", "target"),
    [
        ("Haswell", "avx2"),
        ("Haswell,-avx2", "portable"),
        ("Haswell,-pclmulqdq", "portable"),
        ("Haswell,-xsave", "portable"),
        ("qemu64", "portable"),
    ],
)
def test_dispatch_falls_back_on_a_cpu_that_lacks_a_feature(folder, cpu, target):
    if not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-user")
    report = output("qemu-x86_64", "-cpu", cpu, folder / "build/selftest")
    assert report.endswith(f"passed on target {target}\n")


def test_a_missing_nasm_gives_a_notice_and_the_c_kernels(tmp_path):
    (tmp_path / "matrix.txt").write_text("110\n011\n")
    generate_into(tmp_path, 'family = "linear-map"\nmatrix = "matrix.txt"')
    report = make(tmp_path, "check", "NASM=no-such-nasm")
    assert "notice: nasm" in report
    assert "self-test passed" in report
    assert not list(tmp_path.glob("build/*/*.asm.o"))


def test_a_cmake_project_in_cpp_takes_the_folder_with_its_assembly(folder, tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\n"
        f'add_subdirectory("{folder}" set)\nadd_executable(user user.cpp)\n'
        "target_link_libraries(user one)\n"
    )
    (tmp_path / "user.cpp").write_text(
        '#include "sample.h"\nint main() { one_elem a; one_from_uint(&a, 1); '
        "one_inv(&a, &a); return !one_equal(&a, &a); }\n"
    )
    output("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    output("cmake", "--build", tmp_path / "build")
    assert output(tmp_path / "build/user") == ""
    assert "mul_asm.o" in output("ar", "t", tmp_path / "build/set/libone.a")
