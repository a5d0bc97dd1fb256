"""Checks the functions on arrays against FLINT, under the interpreter or as compiled code.

A *library* has `size` and `encoded_size`, `buffer(data)`, which gives memory that ends where the
data does, and `call(name, *args)`.
"""

import ctypes
import mmap
import random

from fieldsmith.ir.interpreter import run

from .conformance import Reference, inverse


class InterpretedArrays:
    def __init__(self, field):
        self.field, self.size, self.encoded_size = field, field.size, field.encoded_size

    def buffer(self, data):
        return memoryview(bytearray(data))

    def call(self, name, *args):
        return run(getattr(self.field.operations, name), *args)


class GuardedArrays:
    """Each buffer ends at a page that cannot be touched, or with `at_start` begins after one."""

    def __init__(self, built, at_start=False):
        self.built, self.at_start = built, at_start
        self.size, self.encoded_size = built.sizes["element"], built.sizes["encoded"]
        self._protect = ctypes.CDLL(None).mprotect
        self._protect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int

    def buffer(self, data):
        page = mmap.PAGESIZE
        room = (len(data) // page + 1) * page
        memory = mmap.mmap(-1, room + 2 * page)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        assert self._protect(address, page, 0) == self._protect(address + page + room, page, 0) == 0
        start = page if self.at_start else page + room - len(data)
        view = memoryview(memory)[start : start + len(data)]
        view[:] = data
        return view

    def call(self, name, *args):
        passed = [
            ctypes.c_size_t(arg) if isinstance(arg, int) else (ctypes.c_char * 0).from_buffer(arg)
            for arg in args
        ]
        return getattr(self.built, name)(*passed)


class EmulatedArrays:
    """The library runs in an emulator, to which each call copies the buffers."""

    def __init__(self, built):
        self.built = built
        self.size, self.encoded_size = built.sizes["element"], built.sizes["encoded"]

    def buffer(self, data):
        return memoryview(bytearray(data))

    def call(self, name, *args):
        def pointer(view):
            """The view is a buffer, or the end of one."""
            whole = (ctypes.c_char * len(view.obj)).from_buffer(view.obj)
            return ctypes.byref(whole, len(whole) - len(view))

        return getattr(self.built, name)(*(a if isinstance(a, int) else pointer(a) for a in args))


class ArrayChecks:
    def __init__(self, library, algebra):
        self.library, self.reference = library, Reference(algebra)
        self.p, self.degree = algebra.characteristic, algebra.degree

    def encoding(self, element):
        size = self.library.encoded_size
        if self.p == 2:
            return self.reference.number(element).to_bytes(size, "little")
        return b"".join(int(c).to_bytes(size // self.degree, "little") for c in element.to_list())

    def elements(self, rng, count):
        """Half of the coefficients are extremes."""
        p = self.p

        def coefficient():
            extremes = 0, 1, p - 1, p - 1, p // 2, (2**32 - 1) % p, -pow(2**32 + (p == 2), -1, p)
            return rng.choice(extremes) % p if rng.random() < 0.5 else rng.randrange(p)

        made = [[coefficient() for _ in range(self.degree)] for _ in range(count)]
        return [self.reference.field([0] if rng.random() < 0.05 else each) for each in made]

    def array(self, elements):
        library = self.library
        held = library.buffer(bytes(len(elements) * library.size))
        encodings = library.buffer(b"".join(map(self.encoding, elements)))
        assert library.call("from_bytes_many", held, encodings, len(elements)) == 0
        return held

    def expect(self, held, elements, what):
        library = self.library
        out = library.buffer(bytes(len(elements) * library.encoded_size))
        library.call("to_bytes_many", out, held, len(elements))
        assert bytes(out) == b"".join(map(self.encoding, elements)), f"{what} of {len(elements)}"

    def check(self, count, with_inverses=True):
        rng, call, size = random.Random(count), self.library.call, self.library.size
        xs, ys = self.elements(rng, count), self.elements(rng, count)
        pairs, b = list(zip(xs, ys, strict=True)), self.array(ys)
        rules = {"add": lambda x, y: x + y, "sub": lambda x, y: x - y, "mul": lambda x, y: x * y}
        for name, rule in rules.items():
            r = self.array(xs)
            call(f"{name}_many", r, r, b, count)
            self.expect(r, [rule(*pair) for pair in pairs], name)
        total = self.array([self.reference.field(1)])
        call("dot", total, self.array(xs), b, count)
        self.expect(total, [sum((x * y for x, y in pairs), self.reference.field(0))], "dot")
        if count:
            r, place = self.array(xs), rng.randrange(count)
            call("scale_add", r, r[place * size :], b, count)
            self.expect(r, [x + xs[place] * y for x, y in pairs], "scale_add")
            self._check_refusal(xs, place)
        if with_inverses:
            call("inv_many", b, b, count)
            self.expect(b, list(map(inverse, ys)), "inv_many")

    def _check_refusal(self, elements, place):
        """The least encoding that is not canonical gives 0, and spoils no other."""
        library, encodings = self.library, list(map(self.encoding, elements))
        size = library.encoded_size
        width = size if self.p == 2 else size // self.degree
        least = 2**self.degree if self.p == 2 else self.p
        if least < 256**width:
            encodings[place] = encodings[place][: size - width] + least.to_bytes(width, "little")
            source = library.buffer(b"".join(encodings))
            in_place = size == library.size
            r = source if in_place else library.buffer(bytes(len(elements) * library.size))
            assert library.call("from_bytes_many", r, source, len(elements)) == -1
            kept = [x * (i != place) for i, x in enumerate(elements)]
            self.expect(r, kept, "from_bytes_many")
