"""The benchmark's statistics, checks and messages. No peer is fetched."""

import json
import platform

import pytest

from bench import host, library, report
from bench.__main__ import choose, main
from bench.case import NO_GOAL, Case
from bench.measure import HARNESSES, measure
from bench.peers.cache import cached
from bench.results import compare, summarise
from bench.shell import BenchError

TOY_HARNESS = """
#include "%s/timing.h"
static int results[2];
static void prepare(int step) { results[0] = results[1] = step; }
static void run(int side) { for (volatile int i = 0; i < (side ? 40000 : 2000); i++) {} }
static int agrees(int side) { return results[side] != BAD_STEP; }
int main(void) {
    static const char *const sides[] = {"ours", "slow"};
    start(sides, 2);
    play(&(struct contest){"spin", 21, 3, 1, prepare, run, agrees});
}
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "toy", "prefix": "p", "sizes": {}}')
    (tmp_path / "toy.h").write_text(
        '/* p_dec(x) */ void p_dec_many(void); static const char *p_target(void) { return "t"; }'
    )
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "libtoy.a").write_text("!<arch>\n")
    return library.read(tmp_path)


def test_the_ratio_is_the_median_of_rounds_against_the_fastest_peer():
    rounds = {"ours": [10, 20, 100], "near": [30, 20, 300], "far": [90, 90, 900]}
    row = compare("mul", rounds, goal=3)
    assert (row.fastest_peer, row.ratio, row.met) == ("near", 3, True)
    assert row.ticks == {"ours": 20, "near": 30, "far": 90}


def test_a_near_miss_shows_as_short_in_table_and_json(tmp_path):
    output = "target avx2\nround mul ours 10\nround mul NTL 89.99\n"
    measured = [summarise("gf2_127", output, {"mul": 9}, {"NTL": "11"})]
    row = report.table(measured).splitlines()[1]
    assert row.split() == ["gf2_127", "avx2", "mul", "10.0", "90.0", "8.99", "9", "short"]
    if platform.system() == "Linux":
        report.write_json(tmp_path / "out.json", measured)
        assert json.loads((tmp_path / "out.json").read_text())["sets"][0]["rows"][0]["met"] is False


def test_the_table_of_goals_leaves_out_plain_comparisons():
    rounds = "round mul ours 10\nround mul NTL 80\nround inv ours 10\nround inv NTL 5\n"
    measured = [summarise("f", rounds, {"mul": 9, "inv": NO_GOAL}, {"NTL": "11"})]
    assert report.table(measured).splitlines()[2].split()[-3:] == ["0.50", "-", "slower"]
    rows = report.goal_table(measured).splitlines()[2:]
    assert rows == ["| `f` | `mul` | NTL | 80.0 | 10.0 | 8.00, **short** | 9 |"]


def test_narrowing_by_set_suite_and_operation():
    def names(*request):
        return [case.name for _, case in choose(*request) if not case.target]

    assert names(["mceliece348864"], []) == ["mceliece348864"]
    assert names(["gf2_457"], []) == ["gf2_457"]
    assert names(["cfs20_8"], []) == ["cfs20_8"]
    assert names(["fields"], []) == ["gf2_127", "gf2_457"]
    assert {"amns300_32", "amns150_8"} & set(names(["goals"], [])) == {"amns300_32"}
    assert names(["fields"], ["mul_many"]) == ["gf2_127"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["feilds"], "choose from fields"),
        (["gf2_457", "--operation", "dec"], "choose from mul, sqr, inv"),
        (["gamma", "--against", "HEAD"], "make their own builds"),
        (["--from", "no/such/folder"], "manifest.json is missing"),
    ],
)
def test_bad_requests_exit_2(arguments, message, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_a_target_that_the_cpu_lacks_gets_a_notice_and_no_figures(monkeypatch, capsys):
    monkeypatch.setattr(host, "missing_features", lambda _: ["gfni"])
    status = main(["--on", "gfni", "gf2_163"])
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        assert status == 0
        assert capsys.readouterr() == ("", "notice: gfni is not timed, as this CPU lacks gfni\n")
    else:
        assert status == 2


def test_only_declared_functions_count(toy):
    assert toy.declares("dec_many")
    assert not toy.declares("dec")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the harness counts x86 ticks")
def test_the_harness_times_both_sides_and_stops_at_a_wrong_result(toy):
    source = toy.folder / "toy.c"
    source.write_text(TOY_HARNESS % HARNESSES)

    def play(bad_step):
        case = Case("toy", {"spin": 2}, str(source), {"BAD_STEP": str(bad_step)}, list)
        return measure(case, toy, ["spin"])

    measured = play(bad_step=-1)
    assert measured.target == "t"
    assert measured.rows[0].ratio > 2
    with pytest.raises(BenchError, match="spin: our result differs from that of slow"):
        play(bad_step=2)


def test_a_peer_is_rebuilt_after_a_failure_and_then_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def broken(folder):
        (folder / "half").touch()
        raise BenchError("cut short")

    with pytest.raises(BenchError):
        cached("peer", broken)
    folder, version = cached("peer", lambda _: "1.0")
    assert not (folder / "half").exists()
    assert (
        cached("peer", broken) == (folder, version) == (tmp_path / "fieldsmith/peers/peer", "1.0")
    )
