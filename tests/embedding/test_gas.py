"""`--assembler gas` writes the kernels of NASM as files that gcc and clang assemble."""

import re
import subprocess

import pytest
from elftools.elf.elffile import ELFFile
from fieldsmith import catalogue
from fieldsmith.emit.link import Linker
from fieldsmith.emit.printers import ASSEMBLY_PRINTERS, nasm
from fieldsmith.errors import InputError
from fieldsmith.generate import generate
from fieldsmith.ir import W64, Builder
from fieldsmith.progress import Progress
from fieldsmith.targets import TARGETS
from iced_x86 import Decoder, Mnemonic

from support.building import STRICT, cases, generate_into, make, output, require, require_tools
from support.machines import APPLE_LINK, MINGW, apple_compiler
from support.samples import SAMPLE_FOLDER, SAMPLES

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 67'


@pytest.fixture
def folder(tmp_path):
    """The prefix is also the name of a register."""
    return generate_into(tmp_path / "set", FIELD, assembler="gas", targets=["avx2"], prefix="rax")


def machine_code(path, symbol):
    """Gives a kernel's instructions, with jumps by their goals' places, and its constants."""
    with open(path, "rb") as file:
        sections = {section.name: section.data() for section in ELFFile(file).iter_sections()}
    decoded = list(Decoder(64, sections[f".text.{symbol}"]))
    code = [one for one in decoded if one.mnemonic != Mnemonic.NOP]

    def text(one):
        if one.is_jcc_short_or_near:
            return one.mnemonic, sum(other.ip < one.near_branch_target for other in code)
        if one.is_call_near or one.is_jmp_near:
            return one.mnemonic
        return re.sub(r"\[rel \w+\]", "[rel]", f"{one:n}")

    named = re.findall(r"R_X86_64_\w+ +\w+ (s_\w+)", output("readelf", "-rW", path))
    external = [name for name in named if name != symbol]
    return [text(one) for one in code], external, sections.get(f".rodata.{symbol}")


def assert_assembled_alike(unit, folder):
    for assembler, printer in ASSEMBLY_PRINTERS.items():
        printed = printer(unit)
        (folder / f"{assembler}.{printed.suffix}").write_text(printed.text)
    output("nasm", "-f", "elf64", "-Werror", "nasm.asm", cwd=folder)
    expected = machine_code(folder / "nasm.o", unit.symbol)
    for cc in ("gcc", "clang"):
        output(cc, "-Werror", "-Wa,--fatal-warnings", "-c", "gas.S", cwd=folder)
        assert machine_code(folder / "gas.o", unit.symbol) == expected, (cc, unit.symbol)


def every_form(target):
    """Yields the lines of each instruction, on registers and with each operand it may fold."""
    for node, operand, instruction in target.instructions():
        folds = [None] if instruction.fold is None else [None, "[rsi + rdx + 64]"]
        if instruction.broadcast and instruction.fold is not None:
            size = "qword" if instruction.broadcast == 8 else "dword"
            folds.append(f"{size} [rsi + 64]{{1to{operand.size // instruction.broadcast}}}")
        for folded in folds if instruction.asm else ():
            operands = [Register(target, operand or node.type, -i) for i in (1, 2, 3)]
            if folded:
                operands[instruction.fold] = Memory(folded)
            to, second = (Register(target, node.type, i) for i in (0, 1))
            yield from instruction.asm.format(*operands, d=to, h=second, a="[rdi - 8]", n=3).split(
                "\n"
            )


class Register:
    def __init__(self, target, kind, place):
        self.registers, self.bits, self.place = target.register_class(kind), kind.bits, place

    def __format__(self, bits):
        return self.registers.spellings[
            self.registers.allocatable[self.place], int(bits or self.bits)
        ]


class Memory(str):
    def __format__(self, bits):
        return str(self)


@pytest.mark.parametrize("target", [name for name, one in TARGETS.items() if one.assembly])
def test_every_instruction_is_the_same_in_both_syntaxes(tmp_path, monkeypatch, target):
    require_tools("nasm", "gcc", "clang", "readelf")
    k = Builder("copy", "a sample")
    k.output("r", 8).store(k.input("a", 8).load(W64))
    unit = Linker("s", Progress()).add([k.finish()], TARGETS[target])["copy"]
    lines = list(every_form(TARGETS[target]))
    assert len(lines) > 100
    monkeypatch.setattr(nasm, "fused", lambda body: list(lines))
    assert_assembled_alike(unit, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_both_syntaxes_give_the_same_machine_code(tmp_path, name):
    require_tools("nasm", "gcc", "clang", "readelf")
    spec = catalogue.load(str(SAMPLE_FOLDER / f"{name}.toml"), prefix="s", targets=list(TARGETS))
    library = generate(spec).library
    assert library.assembly
    for unit in library.linker.units:
        if unit.symbol in library.assembly:
            assert_assembled_alike(unit, tmp_path)


@pytest.mark.parametrize("cc", cases(["gcc", "clang"], ["gcc"]))
def test_make_needs_no_nasm(folder, cc):
    require("avx2")
    assert not list(folder.rglob("*.asm"))
    flags = f"CFLAGS=-O1 -g -fcf-protection -include stdlib.h {STRICT}"
    assert "avx2" in make(folder, "all", "check", "NASM=false", f"CC={cc}", flags)
    objects = list(folder.glob("build/avx2/*.S.o"))
    assert len(objects) == len(list(folder.glob("src/avx2/*.S"))) > 0
    assert all("IBT, SHSTK" in output("readelf", "-n", one) for one in objects)
    library = folder / "build/libsample.so"
    assert re.search(r"GNU_STACK.* RW ", output("readelf", "-lW", library))
    assert "TEXTREL" not in output("readelf", "-d", library)
    assert "avx2" not in output("nm", "-D", library)


@pytest.mark.slow
def test_macos_gets_the_assembly(folder):
    flags = f"CFLAGS=-O1 {STRICT}", f"LDFLAGS={APPLE_LINK} -Wl,-dead_strip"
    make(folder, f"CC={apple_compiler('x86_64')}", "AR=llvm-ar", *flags)
    kernel = folder / "build/avx2/mul.S.o"
    assert "private external _rax_mul_avx2" in output("llvm-nm", "-m", kernel)
    assert "DW_CFA" in output("llvm-dwarfdump", "--eh-frame", kernel)
    assert "_rax_mul_avx2" in output("llvm-nm", folder / "build/selftest")
    assert "avx2" not in output("llvm-nm", "-g", folder / "build/libsample.dylib")


@pytest.mark.parametrize("cc", ["aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc", MINGW])
def test_other_systems_get_the_c(folder, cc):
    require_tools(cc)
    plan = output("make", "-n", f"CC={cc}", cwd=folder)
    assert "src/avx2/mul.c" in plan and ".S" not in plan
    output(cc, "-c", "src/avx2/mul.S", cwd=folder)
    assert "mul_avx2" not in output("llvm-nm", folder / "mul.o")


@pytest.mark.slow
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_cmake_needs_no_nasm(folder, cc):
    require_tools("cmake", cc)
    flags = f"-DCMAKE_C_COMPILER={cc}", f"-DCMAKE_C_FLAGS=-O1 {STRICT}"
    output("cmake", "-S", ".", "-B", "b", *flags, cwd=folder)
    output("cmake", "--build", "b", cwd=folder)
    members = output("ar", "t", folder / "b/librax.a").split()
    assert "mul.S.o" in members and members.count("mul.c.o") == 1
    output(cc, "test/selftest.c", "b/librax.a", "-o", "selftest", cwd=folder)
    assert subprocess.run([folder / "selftest"], capture_output=True).returncode == 0


def test_the_resolved_spec_keeps_the_assembler(folder):
    assert catalogue.load(str(folder / "spec.toml")).output.assembler == "gas"
    with pytest.raises(InputError, match=r'--assembler: unknown assembler "masm".*"gas"'):
        catalogue.load(str(folder / "spec.toml"), assembler="masm")
