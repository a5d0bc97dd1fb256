"""Seeded edits to the text of a kernel, and a judge that runs the kernel before and after."""

import random
import re
import struct
import subprocess
from functools import cache

from fieldsmith.audit.sampling import carrying_bytes
from fieldsmith.ir import INDEX, Buffer
from fieldsmith.ir.interpreter import run

from .building import ROOT, output

NUMBER, BUFFER, ALIAS = range(3)
LEAST_COUNTS = {"apply": 64}  # its driver pads shorter blocks
# A word of a group may take the place of another.
SIBLINGS = [
    group.split()
    for group in (
        "add adc adcx adox sub sbb",
        "xor or and mov",
        "shl shr sar rol",
        "jb jbe jl jnz jae jz",
        "vpxor vpor vpand vpandn vpaddq",
        "vpxorq vpxord vporq vpandq",
        "pxor por paddw vpxor",
        "vmovdqu vmovdqa movdqu vmovq",
        "vmovdqu64 vmovdqa64 vmovdqu8",
        "movdqu movdqa",
        "ADD_CARRY SUB_BORROW",
        "^ | & + -",
        "<< >> <",
    )
]
NAME = re.compile(r"\b(?:[xyz]mm\d+|[re][a-d]x|[re][sd]i|r\d+d?|[iwfxyzc]\d+|\w+_p)\b")
NUMERAL = re.compile(r"\b(?:0x[0-9a-f]+|\d+)(?=ull\b|\b)")
ADDRESS = re.compile(r"\[[^]]*(?=\])|\b\w+_p\b")
STRANGE = ["std", "nop", "cmc", "push rax", "xor r11d, r11d", "xor ebx, ebx", "vzeroupper"]
STRANGE += ["mov r11, [rsi + 4096]", "mov r11, [rdx]", "mov r11, [rsi + r11]", "mov [rsp], rax"]


def _replace(rng, pattern, line, change):
    found = list(pattern.finditer(line))
    if not found:
        return line
    one = rng.choice(found)
    return line[: one.start()] + change(one[0]) + line[one.end() :]


def _other_number(rng, text):
    value = int(text, 0)
    value = rng.choice([value + 1, value + 8, value + 64, abs(value - 1), value // 2, value ^ 16])
    return hex(value) if text.startswith("0x") else str(value)


def _other_width(rng, name):
    if name[1:3] == "mm":
        return rng.choice("xyz") + name[1:]
    return "e" + name[1:] if name[1].isalpha() else name + "d"


def _sibling(rng, line):
    words = re.split(r"([ (])", line)
    options = [(i, group) for i, word in enumerate(words) for group in SIBLINGS if word in group]
    if options:
        i, group = rng.choice(options)
        words[i] = rng.choice(group)
    return "".join(words)


def edited(rng, text, suffix):
    """Returns the text with one statement changed, moved, dropped or added."""
    lines = text.split("\n")
    first = lines.index("{" if suffix == "c" else "    endbr64")
    last = max(i for i, line in enumerate(lines) if re.match(r"\}| +(ret|jmp)\b", line))
    places = [i for i in range(first + 1, last + 1) if re.match(r" +[a-zA-Z]", lines[i])]
    constants = [
        i for i, line in enumerate(lines) if re.match(r"static const|.*: (dq|\.quad)", line)
    ]
    names = sorted(set(NAME.findall("\n".join(lines[first:last]))))
    accesses = [i for i in places if ADDRESS.search(lines[i])] or places
    data = "db" if suffix == "asm" else ".byte"
    i = rng.choice(places)
    line = lines[i]
    match rng.randrange(11 if suffix == "c" else 13):
        case 0:
            del lines[i]
        case 1:
            lines.insert(i, line)
        case 2 | 3:
            lines.insert(max(first + 1, i + rng.choice([-3, -1, 1, 2, 8])), lines.pop(i))
        case 4:
            lines.insert(i, lines[rng.choice(places)])
        case 5:
            lines[i] = _replace(rng, NAME, line, lambda _: rng.choice(names or ["rax"]))
        case 6:
            i = rng.choice([i, i, *constants[:1]])
            lines[i] = _replace(rng, NUMERAL, lines[i], lambda old: _other_number(rng, old))
        case 7:
            lines[i] = _sibling(rng, line)
        case 8:  # the last two operands change places
            lines[i] = re.sub(r"(\w+)(, | [-+^&|] )(\w+)(\)?;?)$", r"\3\2\1\4", line)
        case 9 | 10:  # an access elsewhere, which the original right after it may make dead
            i, distance = rng.choice(accesses), rng.choice([1, 8, 64, 4096])
            lines.insert(i, _replace(rng, ADDRESS, lines[i], lambda old: f"{old} + {distance}"))
        case 11:
            lines[i] = _replace(rng, NAME, line, lambda old: _other_width(rng, old))
        case 12:
            lines.insert(i, "    " + rng.choice([*STRANGE, f"{data} {rng.randrange(256)}"]))
    return "\n".join(lines)


class Judge:
    """Links one kernel's file with the unedited files that it needs, and runs it on fixed cases."""

    def __init__(self, folder, contents, element_size):
        self.folder, self.contents, self.element_size = folder, contents, element_size
        self.object_of, self.cases = cache(self._object_of), cache(self._cases)
        self.elements = cache(self._elements)
        self.program = folder / "judge.o"
        output("cc", "-O1", "-c", ROOT / "tests/audit/programs/judge.c", "-o", self.program)

    def _object_of(self, path, text):
        """Returns None if the text does not build."""
        source = self.folder / path
        source = source.with_stem(f"edited{self.object_of.cache_info().misses}")
        source.write_text(text)
        command = ["nasm", "-f", "elf64"] if path.endswith(".asm") else ["cc", "-O1", "-c"]
        done = subprocess.run([*command, source, "-o", f"{source}.o"], capture_output=True)
        return None if done.returncode else f"{source}.o"

    def _needed(self, target, name):
        """Yields the files that a kernel calls or takes tables from."""
        owner = self.contents.linked(target, name, "asm")
        tables = self.contents.symbols(owner).tables
        yield from (f"src/{symbol.rpartition('_')[2]}/tables.c" for symbol in tables)
        for callee in self.contents.model(target, name).callees:
            yield self.contents.linked(owner.target, callee.name, "asm").path
            yield from self._needed(owner.target, callee.name)

    def _elements(self, target):
        """Returns reduced elements, since a proof may assume those."""
        rng, decode = random.Random(0), self.contents.model(target, "from_bytes")
        size, found = decode.params[1].size, []
        for i in range(120):
            data = carrying_bytes(rng, size) if i % 2 else rng.randbytes(size - 1) + b"\0"
            element = bytearray(self.element_size)
            if run(decode, element, data) == 0:
                found.append(bytes(element))
        return found

    def _buffer(self, rng, file, param, count):
        unit = self.element_size
        size = param.size
        if size is None:
            size = {"mul_many": count * unit, "dot": count * unit, "pow": count}.get(
                file.name, 1 << 15
            )
        if unit and size % unit == 0 and param.name not in ("in", "exponent"):
            return b"".join(rng.choices(self.elements(file.target), k=size // unit))
        return rng.choice([rng.randbytes, lambda n: carrying_bytes(rng, n)])(size) if size else b""

    def _cases(self, file):
        rng, params = random.Random(1), self.contents.model(file.target, file.name).params
        cases = []
        for number in range(100):
            count = rng.choice([0, 1, 2, 3, 9, 21]) + LEAST_COUNTS.get(file.name, 0)
            for param in params:
                if not isinstance(param, Buffer):
                    word = rng.choice([0, 1, rng.getrandbits(64)])
                    cases.append(struct.pack("<2Q", NUMBER, count if param.type is INDEX else word))
                elif (
                    number % 4 == 0
                    and param is not params[0]
                    and (param.group, param.size) == (params[0].group, params[0].size)
                ):
                    cases.append(struct.pack("<2Q", ALIAS, 0))
                else:
                    data = self._buffer(rng, file, param, count)
                    cases.append(struct.pack("<2Q", BUFFER, len(data)) + data)
            cases += [struct.pack("<2Q", NUMBER, 0)] * (6 - len(params))
        return b"".join(cases)

    def behaviour(self, file, text):
        """Returns the exit status and all that the kernel leaves, or None if it does not build."""
        paths = sorted(set(self._needed(file.target, file.name)))
        objects = [self.object_of(path, self.contents.text(path)) for path in paths]
        own, program = self.object_of(file.path, text), self.folder / "judge"
        naming = f"-Wl,--defsym=kernel={self.contents.symbols(file).own}"
        command = ["cc", self.program, own, *objects, naming, "-o", program]
        if own is None or subprocess.run(command, capture_output=True).returncode:
            return None
        has_result = self.contents.model(file.target, file.name).result is not None
        done = subprocess.run(
            [program, "result" if has_result else "void"],
            input=self.cases(file),
            capture_output=True,
            cwd=self.folder,
            timeout=60,
        )
        return done.returncode, done.stdout
