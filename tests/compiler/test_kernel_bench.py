"""`python -m bench.kernels`: the arguments that it derives, and that it notices a wrong kernel."""

import json

import pytest

from bench.kernels import __main__ as command
from bench.kernels import program
from bench.kernels.jobs import plan
from bench.kernels.report import Row
from bench.shell import BenchError, run
from generator.emit.link import Linker
from generator.ir import V256, W64, Builder
from generator.progress import Progress
from generator.targets import AVX2
from support.building import require


def linked():
    k = Builder("double", "r = 2 a, lane by lane")
    r, a = k.output("r", None), k.input("a", None)
    for at in k.loop(k.count("count") * 32, stride=32):
        (r + at).store((a + at).load(V256).shl(1, 32))
    double = k.finish()
    k = Builder("five_twice", "five vectors doubled, twice over")
    r, a = k.output("r", 160), k.input("a", 160)
    for _ in k.loop(2):
        k.call(double, r, a, 5)
    five_twice = k.finish()
    k = Builder("pick", "a word of twenty")
    r, a = k.output("r", 8), k.input("a", 160)
    r.store((a + k.count("i") * 8).load(W64))
    linker = Linker("t", Progress())
    linker.add([five_twice, k.finish()], AVX2)
    return linker


def test_counts_sizes_and_floors_come_from_the_ir():
    (double, five_twice, pick), left_out = plan(linked().units)
    assert not left_out
    assert (double.counts, double.sizes) == ((0, 0, 5), (160, 160, 0))
    assert pick.counts == (0, 0, 16)
    assert (double.guessed, five_twice.guessed, pick.guessed) == (False, False, True)
    assert double.floor >= 5  # a store a cycle
    assert five_twice.floor >= 2 * double.floor


def test_sides_that_disagree_are_not_timed(tmp_path):
    require("avx2")
    linker = linked()
    sides = {side: program.assemble(tmp_path, linker.units, side) for side in ("right", "wrong")}
    source = tmp_path / "wrong" / "double.asm"
    source.write_text(source.read_text().replace("vpaddd", "vpsubd"))
    run("nasm", "-f", "elf64", "-o", source.with_suffix(".o"), source)
    with pytest.raises(BenchError, match="double: right and wrong disagree"):
        run(program.link(tmp_path, linker, plan(linker.units)[0], sides))


@pytest.mark.slow
def test_the_command_reports_every_side(tmp_path, capsys):
    require("avx2")
    assert command.main(["brainpool256", "--json", str(tmp_path / "times.json")]) == 0
    assert "Against clang: assembly wins" in capsys.readouterr().out
    rows = json.loads((tmp_path / "times.json").read_text())["kernels"]
    (row,) = (row for row in rows if row["kernel"] == "mul")
    assert min(row["assembly"], row["c"]["gcc"], row["c"]["clang"], row["floor"]) > 0


def test_an_unknown_set_is_bad_input(capsys):
    assert command.main(["gf2_45"]) == 2
    assert "gf2_45: no such file or shipped set" in capsys.readouterr().err


def test_a_loss_is_put_down_to_wiping_only_if_it_goes_with_the_wipe():
    row = Row("s", "k", {}, 100, {"gcc": 90, "clang": 88}, 50, "issue", 0.8, 91, False, "asm")
    assert row.loses_to_both and row.remarks == "wiping is the difference"
    assert row._replace(unwiped=99).remarks == row._replace(unwiped=None).remarks == ""
