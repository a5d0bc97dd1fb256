"""Runs a static x86-64 Linux program under Bochs, which interprets AVX-512, GFNI and VPCLMULQDQ.

There is no kernel: boot.asm gives the program its arguments, standard streams and memory.
"""

import re
import signal
import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

from scripts.bochs import installation

# Bits of XCR0: the registers that the pretended operating system saves.
SAVES_SSE, SAVES_AVX, SAVES_AVX512 = 0x03, 0x07, 0xE7
_IMAGE = 0x3FF000  # the top of the stack, a page below the program
_VARIABLES = 0xF00  # where boot.asm's lie in that page
_PAGE = 4096
_AT_PAGESZ, _AT_RANDOM = 6, 25
# malloc keeps to brk, since boot.asm reuses no mapping. `rep` would be traced byte by byte.
_ENVIRONMENT = "GLIBC_TUNABLES=" + ":".join(
    [
        "glibc.malloc.mmap_max=0",
        *(f"glibc.cpu.x86_rep_{name}_threshold=0x40000000" for name in ("movsb", "stosb")),
    ]
)
_SETTINGS = """\
memory: guest=1024, host=1024, block_size=8192
cpu: model={cpu}, reset_on_triple_fault=0{lacks}
romimage: file=rom
vgaromimage: file=vga
optramimage1: file=image, address={image:#x}
display_library: term
sound: driver=dummy
speaker: enabled=0
port_e9_hack: enabled=1
panic: action=fatal
log: log
"""


@cache
def _rom():
    with tempfile.TemporaryDirectory() as folder:
        source, rom = Path(__file__).with_name("boot.asm"), Path(folder, "rom")
        subprocess.run(["nasm", "-f", "bin", "-o", rom, source], check=True)
        return rom.read_bytes()


def symbols(program):
    """Gives the address of each function of a program."""
    listing = subprocess.run(["nm", program], capture_output=True, text=True, check=True).stdout
    return {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) [TtW] (\S+)", listing)}


def _image(command, given, saved):
    """Lays out the arguments, boot.asm's variables, the program and its input, from _IMAGE up."""
    memory = bytearray(_PAGE)
    with open(command[0], "rb") as file:
        elf = ELFFile(file)
        assert not any(elf.iter_segments("PT_DYNAMIC")), f"link {command[0]} with -static"
        for segment in elf.iter_segments("PT_LOAD"):
            memory = memory.ljust(segment["p_vaddr"] - _IMAGE, b"\0")
            memory += segment.data().ljust(segment["p_memsz"], b"\0")
    memory += bytes(-len(memory) % _PAGE)  # the C library uses the rest of the last page
    input_start = _IMAGE + len(memory)
    memory += given
    input_end = _IMAGE + len(memory)

    at, pointers = _PAGE // 2, []
    for word in ("program", *command[1:], _ENVIRONMENT):
        text = f"{word}\0".encode()
        memory[at : at + len(text)] = text
        pointers.append(_IMAGE + at)
        at += len(text)
    assert at <= _VARIABLES, "the arguments are too long"
    heap = (input_end + _PAGE) // _PAGE * _PAGE
    struct.pack_into("<5Q", memory, _VARIABLES, elf["e_entry"], saved, input_start, input_end, heap)
    auxiliary = _AT_PAGESZ, _PAGE, _AT_RANDOM, _IMAGE, 0, 0
    words = len(command), *pointers[:-1], 0, pointers[-1], 0, *auxiliary
    struct.pack_into(f"<{len(words)}Q", memory, 0, *words)
    return memory


def _boot(folder, timeout):
    """Starts Bochs through the loader that came with it, and returns all that it printed."""
    root = installation()
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = libraries / "ld-linux-x86-64.so.2", "--library-path", libraries
    return subprocess.run(
        [*loader, root / "usr/bin/bochs-bin", "-q", "-f", "settings"],
        cwd=folder,
        env={"TERM": "vt100", "LTDL_LIBRARY_PATH": str(libraries / "bochs/plugins")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=timeout,
    ).stdout


def emulate(*command, input=b"", cpu="tigerlake", lacks=(), saved=SAVES_AVX512, timeout=1800):
    """Acts as `subprocess.run` with captured bytes. A fault shows as death by SIGSEGV.

    `cpu` is one of Bochs's models, and `lacks` has its names of features to take away.
    """
    excluded = f', exclude_features="{" ".join(lacks)}"' if lacks else ""
    with tempfile.TemporaryDirectory(prefix="bochs-") as name:
        folder = Path(name)
        (folder / "settings").write_text(_SETTINGS.format(cpu=cpu, lacks=excluded, image=_IMAGE))
        (folder / "rom").write_bytes(_rom())
        (folder / "vga").write_bytes(b"\x55\xaa\x01".ljust(512, b"\0"))
        (folder / "image").write_bytes(_image(command, input, saved))
        printed = _boot(folder, timeout)
        log = (folder / "log").read_bytes() if (folder / "log").exists() else printed
    streams = [bytearray(), bytearray(), bytearray()]
    for number, digits in re.findall(rb"@([012]) ([0-9a-f]*)\r?\n", printed):
        streams[int(number)] += bytes.fromhex(digits.decode())
    status, stdout, stderr = map(bytes, streams)
    if status:
        return subprocess.CompletedProcess(command, status[0], stdout, stderr)
    assert b"3rd" in log, f"Bochs did not run the program:\n{log[-2000:].decode(errors='replace')}"
    fault = b"\n".join(re.findall(rb"(?m)^.*(?:RIP=|CR2=|>> ).*", log))
    return subprocess.CompletedProcess(command, -signal.SIGSEGV, stdout, stderr + fault)
