"""The timing program, around operations that say when they run and that give up their core."""

import itertools
import subprocess

import pytest
from fieldsmith.emit.render import _environment

from support.building import STRICT, output

TEMPLATE = """{% extends "bench.c.j2" %}
{% block definitions %}
static void work(int letter, long nap)
{
    struct timespec pause = {0, nap};
    fputc(letter, stderr);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 400;)
        noise(NULL, NULL, 0);
    nanosleep(&pause, NULL);
}
{% endblock %}
{% block timings %}
    TIME("a", 1, work('a', 0));
    TIME("b, halved", 2, work('b', 0));
    TIME("c", 1, work('c', 10000000));
    TIME("d", 1, work('d', 0));
{% endblock %}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timing")
    (folder / "test").mkdir()
    (folder / "s.h").write_text('#include <stdint.h>\n#define s_target() "portable"\n')
    text = _environment().from_string(TEMPLATE).render(left_out=[], name="s", p="s")
    (folder / "test/bench.c").write_text(text)
    output("cc", "-std=c11", *STRICT.split(), "test/bench.c", "-o", "bench", cwd=folder)

    def run(*picked):
        """Returns the nanoseconds and ticks by operation, and the order of the turns."""
        done = subprocess.run([folder / "bench", *picked], capture_output=True, text=True)
        rows = (line.split("\t") for line in done.stdout.splitlines()[1:])
        turns = "".join(letter for letter, _ in itertools.groupby(done.stderr))
        return {name: (float(time), float(ticks)) for name, time, ticks in rows}, turns

    return run


def test_operations_take_turns_and_time_without_a_core_is_free(run):
    figures, turns = run()
    assert turns == "abcd" * 15
    assert figures["a"][0] == pytest.approx(2.5e6, rel=0.2)
    assert figures["b, halved"][0] == pytest.approx(1.25e6, rel=0.2)
    assert figures["c"] == pytest.approx(figures["a"], rel=0.2)


@pytest.mark.parametrize(
    ("picked", "turns"), [(["b"], "abcdb"), (["b", "d"], "a" + "bcd" * 15)], ids=["one", "two"]
)
def test_an_operation_that_is_not_picked_runs_only_for_those_that_follow(run, picked, turns):
    figures, seen = run(*picked)
    assert seen == turns and [name[0] for name in figures] == picked
