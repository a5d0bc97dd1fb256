"""macOS and Windows get the C kernels, and a machine with no operating system needs nothing.

Windows programs are built by mingw-w64 and run by Wine. macOS programs are only linked.
"""

import re
import subprocess

import pytest

from support.building import STRICT, as_text, cases, make, output, require, require_tools, run_on
from support.joined_kernels import joining_arguments
from support.machines import APPLE_LINK, MINGW, NO_SYSTEM, SDK, apple_compiler, own_headers, wine
from support.samples import SAMPLES, X86

APPLE = {"x86_64": "avx2", "arm64": "neon"}


def public_functions(folder):
    (header,) = folder.glob("*.h")
    return sorted(re.findall(r"(?m)^[a-z].*\b(s_\w+)\(", header.read_text()))


@pytest.mark.parametrize(
    ("name", "machine"),
    cases([(n, m) for n in SAMPLES for m in APPLE], [("linear_map", m) for m in APPLE]),
)
def test_make_builds_a_dylib_for_macos_from_the_c(samples, tmp_path, name, machine):
    """One sample's files stay apart, so that the Makefile has assembly to pass over."""
    folder, cc = samples.copy(name, tmp_path / "set"), apple_compiler(machine)
    flags = f"CFLAGS=-O1 {STRICT}", f"LDFLAGS={APPLE_LINK}"
    joining = [] if name == "linear_map" else joining_arguments(folder, cc, "-O1", asm=False)
    make(folder, f"CC={cc}", "AR=llvm-ar", *flags, *joining)
    (library,) = folder.glob("build/lib*.dylib")
    assert not [*folder.glob("build/*/*.asm.o"), *folder.glob("build/*.so")]
    assert f"@rpath/{library.name}" in output("llvm-objdump", "--macho", "--dylib-id", library)
    exported = output("llvm-nm", "-gj", "--defined-only", library).split()
    assert exported == [f"_{function}" for function in public_functions(folder)]
    symbols = output("llvm-nm", "-j", folder / "build/selftest").split()
    assert any(symbol.endswith(f"_{APPLE[machine]}") for symbol in symbols)
    assert ("_arc4random_buf" in symbols) == ("s_keypair" in public_functions(folder))


def test_a_universal_build_is_known_to_be_for_macos(samples, tmp_path):
    flags = f"CC={apple_compiler('arm64')}", "CFLAGS=-arch x86_64 -arch arm64"
    plan = output("make", "-n", *flags, cwd=samples.copy("linear_map", tmp_path / "set"))
    assert "-dynamiclib" in plan and "nasm" not in plan


@pytest.mark.parametrize("name", cases(["linear_map", "rainbow"], ["linear_map"]))
def test_make_builds_a_dll_for_windows_from_the_c(samples, tmp_path, name):
    require_tools(MINGW)
    folder = samples.copy(name, tmp_path / "set")
    settings = f"CC={MINGW}", "AR=x86_64-w64-mingw32-ar", f"CFLAGS=-O1 {STRICT}"
    make(folder, *settings)
    (library,) = folder.glob("build/lib*.dll")
    assert not [*folder.glob("build/*/*.asm.o"), *folder.glob("build/*.so")]
    assert library.with_suffix(".dll.a").exists()
    assert "-Wa,-muse-unaligned-vector-move" in (folder / "build/settings").read_text()
    exports = output("x86_64-w64-mingw32-objdump", "-p", library).split()
    assert set(public_functions(folder)) <= set(exports)
    assert ("rand_s" in library.read_text("latin-1")) == (name == "rainbow")
    built = (folder / "build/selftest.exe").stat().st_mtime_ns
    make(folder, *settings)
    assert (folder / "build/selftest.exe").stat().st_mtime_ns == built


def test_the_runtime_compiles_for_windows_with_gcc_and_clang(samples, tmp_path):
    require_tools(MINGW, "llvm-nm")
    sources = sorted(samples.generated("rainbow").glob("src/runtime/*.c"))
    for cc in (MINGW, "clang --target=x86_64-w64-mingw32"):
        output(*f"{cc} -std=c11 {STRICT} -c".split(), *sources, cwd=tmp_path)
        assert "rand_s" in output("llvm-nm", "-u", tmp_path / "random.o")


@pytest.mark.parametrize(
    ("system", "source"),
    [
        ("arm64-apple-ios12", "_arc4random_buf"),
        ("x86_64-apple-macos10.11", "_arc4random_buf"),
        ("aarch64-linux-android21", "arc4random_buf"),
        ("x86_64-unknown-freebsd11", "arc4random_buf"),
        ("x86_64-unknown-netbsd9", "arc4random_buf"),
        ("x86_64-unknown-openbsd7", "arc4random_buf"),
        ("x86_64-unknown-dragonfly", "arc4random_buf"),
        ("wasm32-wasi", "getentropy"),
        ("x86_64-linux-musl", "getentropy"),
    ],
)
def test_each_system_is_asked_for_randomness_as_it_can_give_it(samples, tmp_path, system, source):
    require_tools("llvm-nm")
    flags = f"--target={system} -std=c11 {STRICT} -fno-stack-protector -nostdlibinc"
    random = samples.generated("rainbow") / "src/runtime/random.c"
    output("clang", *flags.split(), "-isystem", SDK / "usr/include", "-c", random, cwd=tmp_path)
    asked = output("llvm-nm", "-uj", tmp_path / "random.o").split()
    assert [name for name in asked if not name.startswith("__")] == [source]


@pytest.mark.parametrize("name", cases(SAMPLES, ["linear_map"]))
def test_clang_for_msvc_gets_the_x86_targets(samples, name):
    """Its code runs here, because clang can put it in ELF objects."""
    cc = "clang --target=x86_64-pc-windows-msvc-elf"
    assert "__GNUC__" not in output(*cc.split(), "-dM", "-E", "-x", "c", "/dev/null")
    flags = f"-O1 -mno-stack-arg-probe {NO_SYSTEM} {own_headers('clang')}"
    build = samples.build(name, cc, flags, "ASM=0", joined=True)
    main = build.link("bare.o", "bare.c", "-c", "-Wno-unused-command-line-argument")
    program = build.folder / "bare"
    output("cc", "-nostdlib", "-static", main, build.library, "-o", program, cwd=build.folder)
    best = X86[-1]
    samples.assert_passed(name, as_text(run_on(best, program)), [best])


@pytest.fixture(scope="module")
def on_windows(tmp_path_factory):
    with wine(tmp_path_factory.mktemp("wine")) as run:
        yield run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "level"), [*((name, "-O2") for name in SAMPLES), ("mceliece", "-O0")]
)
def test_windows_gives_the_same_bytes(samples, on_windows, name, level):
    require_tools(MINGW)
    require("avx2")
    program = samples.build(name, MINGW, level, "MAX_TARGET=avx2").link("t.exe", "transcript.c")
    samples.assert_passed(name, on_windows(program), ["avx2"])


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
def test_cmake_takes_the_c_there(samples, tmp_path, system):
    require_tools("cmake", MINGW)
    folder = samples.copy("linear_map", tmp_path / "set")
    cc = (apple_compiler("x86_64") if system == "Darwin" else MINGW).split()
    settings = {
        "SYSTEM_NAME": system,
        "SYSTEM_PROCESSOR": "x86_64",
        "C_COMPILER": ";".join(cc),
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "INSTALL_NAME_TOOL": "true",
    }
    options = (f"-DCMAKE_{key}={value}" for key, value in settings.items())
    output("cmake", "-S", ".", "-B", "b", "-DS_MAX_TARGET=sse2", *options, cwd=folder)
    report = output("cmake", "--build", "b", "--verbose", cwd=folder)
    assert "src/sse2/apply.c" in report and ".asm" not in report
    assert ("-muse-unaligned-vector-move" in report) == (system == "Windows")
    assert "s_apply_sse2" in output("llvm-nm", "--defined-only", folder / "b/libs.a")


@pytest.mark.parametrize(
    ("name", "cc", "asm"),
    cases(
        [*((name, "gcc", 1) for name in SAMPLES), ("mceliece", "gcc", 0), ("mceliece", "clang", 0)],
        [("rainbow", "gcc", 1), ("linear_map", "gcc", 0)],
    ),
)
def test_a_set_runs_with_no_c_library(samples, name, cc, asm):
    require("avx2")
    flags = f"-O1 {NO_SYSTEM} {own_headers(cc)}"
    build = samples.build(name, cc, flags, f"ASM={asm}", "MAX_TARGET=avx2", joined=True)
    program = build.link("bare", "bare.c", "-nostdlib", "-static")
    samples.assert_passed(name, subprocess.run(program, capture_output=True, text=True), ["avx2"])


@pytest.mark.parametrize(
    ("name", "machine"),
    cases(
        [(n, m) for n in ("mceliece", "rainbow") for m in ("aarch64-none-elf", "riscv64-none-elf")],
        [],
    ),
)
def test_a_set_links_for_a_bare_machine(samples, name, machine):
    require_tools("ld.lld", "llvm-ar", "llvm-nm")
    cc = f"clang --target={machine}" + " -mno-relax" * ("riscv" in machine)
    flags = f"-O1 {NO_SYSTEM} {own_headers('clang')}"
    build = samples.build(name, cc, flags, "AR=llvm-ar", joined=True)
    program = build.link("bare", "bare.c", "-nostdlib", "-static", "-fuse-ld=lld")
    assert "s_keypair" in output("llvm-nm", "--defined-only", program)
    assert output("llvm-nm", "--undefined-only", program) == ""
