"""The tables of docs/papers.md: their cases, their arithmetic and their layout. No timing."""

import platform
import re
import tomllib
from types import SimpleNamespace

import pytest

from bench import library, own_programs, papers
from bench.__main__ import choose
from bench.papers import gemss, mcbits, odd_characteristic, root_finding
from bench.results import summarise
from bench.suites import SUITES, hfe
from generator.emit.link import Linker
from generator.ir import V256, Builder
from generator.progress import Progress
from generator.targets import AVX2
from support.building import ROOT


def measured(name, rounds, target="avx512", **figures):
    """`rounds` has each operation's ticks by side."""
    lines = [f"target {target}", *(f"figure {what} {n}" for what, n in figures.items())]
    lines += [f"round {op} {side} {n}" for op, sides in rounds.items() for side, n in sides.items()]
    return summarise(name, "\n".join(lines), {op.split("/")[0]: 0 for op in rounds}, {})


def cells(table):
    return [line[2:-2].split(" | ") for line in table.splitlines()[2:]]


def test_papers_stands_for_every_set_of_their_tables():
    chosen = choose(["papers"], [])
    assert {suite for suite, _ in chosen} == set(papers.SUITES)
    shipped = {path.stem for path in ROOT.glob("specs/g[eu]*/*.toml")}
    assert {name for name in shipped if "_" not in name} <= {case.name for _, case in chosen}
    assert len(hfe.CYCLES) == 18


def test_published_rows_have_the_parameters_of_their_sets():
    for name, row in (hfe.CYCLES | hfe.RATES).items():
        spec = tomllib.loads(library.spec_file(name).read_text())
        assert (row.n, row.degree) == (spec["n"], spec["degree"]), name


def test_a_forced_method_is_a_valid_spec_and_no_folder_stands_in_for_it():
    for case in SUITES["reductions"]:
        text = library.spec_file(case.name).read_text()
        spec = tomllib.loads(f"{case.rivals['montgomery'].setting}\n{text}")
        assert spec["tuning"] == {"reduction": "montgomery"}
        assert not case.takes_any_build
    assert all(case.takes_any_build for case in SUITES["gemss"])


def test_the_names_in_a_timing_program_become_words():
    output = "avx2\n  Berlekamp-Massey\t1\t2.5\nreduce (alone)\t1\t3\ndec_many, for each\t1\t4\n"
    ticks = {"berlekamp_massey": 2.5, "reduce": 3, "dec_many": 4}
    assert own_programs.parse(output) == ("avx2", ticks)


def test_the_turns_outlast_a_burst_of_other_work(monkeypatch):
    clock = SimpleNamespace(seconds=0)

    def run(program):
        clock.seconds += 0.125
        return f"avx2\nmul\t1\t{37 if clock.seconds < 5 else 22}\n"

    monkeypatch.setattr(own_programs, "run", run)
    monkeypatch.setattr(own_programs, "program", str)
    monkeypatch.setattr(own_programs, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    case = own_programs.case("gf2_127", ["mul"], library.UNCHANGED, {})
    assert own_programs.rounds(case, "a library", ["mul"]) == "round mul ours 22.0\n"


def test_ticks_become_cycles_by_the_measured_clock():
    rounds = {"reduce": {"ours": 6, "montgomery": 21}, "mul": {"ours": 30, "montgomery": 45}}
    table = root_finding.reductions([measured("gf2_457", rounds, ticks_per_cycle=0.75)])
    assert cells(table) == [["`gf2_457`", "`avx512`", "8.0", "28.0", "3.50", "4", "1.50"]]


def test_twice_as_fast_halves_cycles_and_doubles_rates():
    twice = {"ours": 5, "peer": 10}
    cycles = measured("redgemss128", dict.fromkeys(("keypair", "sign", "verify"), twice))
    assert cells(gemss.sets([cycles]))[0][-2:] == ["70.5 (141)", "2.00"]
    rounds = dict.fromkeys(("sign", "sign_expanded", "verify"), twice)
    rates = root_finding.signatures([measured("quartz", rounds, root_findings=11)])
    assert cells(rates)[0][4:] == ["11.0 (10.9)", "61.4 (30.7)", "61.4", "84,552 (42,276)"]


def test_each_target_of_a_scheme_is_a_column_with_both_binary_fields():
    def on(limit, ours):
        return measured("tts", {f"sign/{limit}": {"ours": ours, "GF(16)": 10, "GF(256)": 30}})

    table = odd_characteristic.schemes([on("sse2", 5), on("gfni", 20)])
    assert table.splitlines()[0] == "| Set | Operation | `sse2` | `gfni` |"
    assert cells(table) == [["`tts`", "`sign`", "2.00, 6.00", "0.50, 1.50"]]


def test_a_table_needs_all_of_its_suites():
    rounds = {"mul": {"ours": 10, "NTL": 50, "FLINT": 40}}
    grid = {"amns": [measured("amns150_8", rounds), measured("amns200_8", rounds)]}
    assert papers.tables(grid) == ""
    if platform.system() == "Linux":
        grid["amns_limbs"] = [measured("amns200_8", {"mul": {"ours": 10, "montgomery": 7}})]
        assert re.findall(r"(?m)^\| `amns.*", papers.tables(grid)) == [
            "| `amns150_8` | AMNS | 10.0 | 5.00 | 4.00 |  |",
            "| `amns200_8` | NTL | 10.0 | 5.00 | 4.00 | 0.70 |",
        ]


@pytest.mark.parametrize("count", [0, 7])
def test_bit_operations_follow_loops_and_calls(count):
    inner = Builder("inner", "a test.")
    x = inner.inout("x", None)
    for i in inner.loop(inner.count("count")):
        a, b = (x + i * 64).load(V256), (x + i * 64 + 32).load(V256)
        (x + i * 64).store(a & b)
    outer = Builder("outer", "a test.")
    x, n = outer.inout("x", None), outer.count("count")
    callee = inner.finish()
    for _ in outer.loop(3):
        outer.call(callee, x, n)
    x.store(x.load(V256) ^ (x + 32).load(V256))
    unit = Linker("p", Progress()).add([outer.finish()], AVX2)["outer"]
    assert mcbits.bit_operations(unit, count) == 256 * (3 * count + 1)
