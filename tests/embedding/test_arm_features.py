"""What the library asks of a 64-bit Arm CPU, how it finds out, and the DIT bit."""

import subprocess

import pytest

from support.building import STRICT, cases, output
from support.machines import cross_build, tools
from support.samples import PROGRAMS, SAMPLES


@pytest.mark.parametrize("name", cases(SAMPLES, ["mceliece", "roots"]))
def test_neon_demands_pmull_only_of_a_set_that_uses_it(samples, name):
    """A set that uses AES asks for PMULL too: Arm reports the two as levels of one extension."""
    build, qemu = cross_build(samples, name, "aarch64")
    listing = output("aarch64-linux-gnu-objdump", "-d", build.folder / build.library)
    uses_extension = "\tpmull" in listing or "\taes" in listing
    assert uses_extension == {"mceliece": False, "roots": True}.get(name, uses_extension)
    flags = "-static", "-Wl,--wrap=getauxval"
    program = build.link("no_pmull", "transcript.c", "no_pmull.c", *flags)
    done = subprocess.run([qemu, program], capture_output=True, text=True)
    samples.assert_passed(name, done, ["portable" if uses_extension else "neon"])


@pytest.mark.parametrize(
    ("system", "found"),
    [
        ("FreeBSD", "n np nd"),
        ("OpenBSD", "n np nd"),
        ("NetBSD", "n np nd"),
        ("Apple", "n n nd"),  # Apple's compiler promises PMULL by itself
        ("Windows", "nd npd nd"),
        ("None", "nd nd nd"),
    ],
)
def test_each_system_is_asked_for_the_features(samples, tmp_path, system, found):
    cc, qemu = tools("aarch64")
    includes = f"-I{samples.generated('linear_map')}", f"-I{PROGRAMS / 'bsd'}"
    flags = f"-static {STRICT} -Wno-unused-variable -DS_ARM_DIT -DSYSTEM_{system}".split()
    output(cc, *flags, *includes, PROGRAMS / "arm_features.c", cwd=tmp_path)
    assert output(qemu, tmp_path / "a.out").split() == found.split()


@pytest.mark.parametrize(
    ("clang", "target"),
    cases([(False, "portable"), (False, "neon"), (True, "neon")], [(False, "portable")]),
)
def test_dit_is_set_for_the_length_of_a_call_on_a_cpu_that_has_it(samples, clang, target):
    cc, qemu = tools("aarch64", clang)
    build = samples.build("tts", cc, "-O1 -DS_ARM_DIT", f"MAX_TARGET={target}")
    program = build.link("dit", "dit.c", "-static", "-Wl,--wrap=getauxval")
    assert output(qemu, "-cpu", "max", program).split() == ["10", "10", "11", "11"]
    assert output(qemu, "-cpu", "cortex-a53", program).split() == ["00", "00"]


def test_dit_is_left_alone_without_the_macro(samples):
    build, qemu = cross_build(samples, "mceliece", "aarch64")
    program = build.link("dit", "dit.c", "-static", "-Wl,--wrap=getauxval")
    assert output(qemu, "-cpu", "max", program).split() == ["00", "00", "11", "11"]
