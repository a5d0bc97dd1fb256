"""The parameters, the kernel and the public function."""

from dataclasses import dataclass

from ...family import Family, Variant
from ...interface import CType, Function, reads, writes
from ...ir import W64, Builder
from ...spec import Params


@dataclass(frozen=True)
class ParityParams(Params):
    words: int

    def keys(self):
        return {"words": self.words}


class Parity(Family[ParityParams]):
    spec_keys = ("words",)
    interface = "parity"
    templates = "parity"

    @staticmethod
    def read(table):
        return ParityParams(table.integer("words", 1, 64))

    def title(self):
        return f"the XOR of {self.params.words} words"

    def security(self):
        return "arithmetic only; no security claim"

    def sizes(self):
        return {"input": self.params.words * W64.size, "output": W64.size}

    def gains_from(self):
        return ()

    def functions(self):
        params = writes("out", size="output"), reads("in", size="input")
        return [Function("fold", CType.VOID, params, "Writes the XOR of the words.")]

    def variant(self, target, chooser):
        k = Builder("fold", "out = the XOR of the words of `in`")
        out, source = k.output("out", W64.size), k.input("in", self.sizes()["input"])
        out.store(k.xor_all(source.load_words(W64, self.params.words)))
        return Variant([k.finish()])
