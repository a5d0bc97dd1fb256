"""The compiled library as a linker, a C++ compiler and an older CPU meet it."""

import json
import re
import subprocess

import pytest

from support.building import STRICT, cases, generate_into, make, output, require_tools
from support.samples import SAMPLES

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 9\n[fft]\ncoefficients = 5'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = generate_into(tmp_path_factory.mktemp("with a space "), FIELD, prefix="one")
    make(made, "CFLAGS=-O1 -fcf-protection")
    return made


def defined_symbols(library):
    listed = output("nm", "-g", "--defined-only", library)
    return re.findall(r"^\w+ \w (\S+)$", listed, re.MULTILINE)


@pytest.mark.parametrize("name", cases(SAMPLES, ["mceliece", "rainbow", "roots"]))
def test_every_external_symbol_has_the_prefix(samples, name):
    build = samples.usual(name)
    names = defined_symbols(build.folder / build.library)
    assert "s_target" in names
    assert [name for name in names if not name.startswith("s_")] == []
    whole = "-Wl,--whole-archive", build.library, "-Wl,--no-whole-archive"
    output("cc", "-shared", *whole, "-Wl,-z,text", "-o", "whole.so", cwd=build.folder)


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
    for kernel in json.loads((folder / "manifest.json").read_text())["kernels"]:
        if kernel["file"].endswith(".asm"):
            assert f"\n{kernel['symbol']}:\n    endbr64\n" in (folder / kernel["file"]).read_text()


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
        ("Haswell,-bmi2", "portable"),
        ("Haswell,-pclmulqdq", "portable"),
        ("Haswell,-xsave", "portable"),
        ("qemu64", "portable"),
    ],
)
def test_dispatch_falls_back_on_a_cpu_that_lacks_a_feature(folder, cpu, target):
    require_tools("qemu-x86_64")
    report = output("qemu-x86_64", "-cpu", cpu, folder / "build/selftest")
    assert report.endswith(f"passed on target {target}\n")


@pytest.mark.parametrize(
    ("cpu", "target"), [("Haswell,-avx2", "ssse3"), ("Haswell,-xsave", "ssse3"), ("qemu64", "sse2")]
)
def test_dispatch_falls_back_to_sse_where_a_set_has_it(samples, cpu, target):
    require_tools("qemu-x86_64")
    command = "qemu-x86_64", "-cpu", cpu, samples.usual("rainbow").link("plain", "transcript.c")
    done = subprocess.run(command, capture_output=True, text=True)
    samples.assert_passed("rainbow", done, [target])


def test_the_header_alone_is_c99_and_cpp11(samples, tmp_path):
    for name in ("mceliece", "cfs", "roots", "matrix", "linear_map"):
        (header,) = samples.generated(name).glob("*.h")
        (tmp_path / "user.c").write_text(f'#include "{header}"\n' * 2)
        for compiler in ("gcc -std=c99", "clang -std=c99", "g++ -std=c++11 -x c++"):
            output(*f"{compiler} {STRICT} -fsyntax-only user.c".split(), cwd=tmp_path)


@pytest.mark.slow
def test_all_twenty_mceliece_sets_share_a_program(tmp_path):
    sizes = "348864", "460896", "6688128", "6960119", "8192128"
    names = [f"mceliece{size}{form}" for size in sizes for form in ("", "f", "pc", "pcf")]
    headers, calls, libraries = "", "", []
    for name in names:
        make(
            generate_into(tmp_path / name, name, targets=["avx2"]), f"build/lib{name}.a", "CFLAGS="
        )
        libraries.append(f"{name}/build/lib{name}.a")
        symbols = defined_symbols(tmp_path / libraries[-1])
        assert symbols and all(symbol.startswith(f"{name}_") for symbol in symbols)
        headers += f'#include "{name}/{name}.h"\n'
        calls += (
            f"if (!{name}_keypair(pk, sk, 0, 0) && !{name}_enc(ct, a, pk, 0, 0)"
            f' && !{name}_dec(b, ct, sk) && !memcmp(a, b, 32)) puts("{name}");\n'
        )
    (tmp_path / "all.c").write_text(
        f"#include <stdio.h>\n#include <string.h>\n{headers}"
        f"uint8_t pk[1 << 21], sk[1 << 14], ct[256], a[32], b[32];\nint main(void) {{\n{calls}}}\n"
    )
    whole = "-Wl,--whole-archive", *libraries, "-Wl,--no-whole-archive"
    output("cc", "all.c", *whole, cwd=tmp_path)
    assert output(tmp_path / "a.out").split() == names
