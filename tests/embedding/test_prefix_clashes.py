"""No prefix makes a public name equal to one that the output uses for something else."""

import re

import pytest

from support.building import STRICT, generate_into, make
from support.samples import SAMPLES

_NOT_CODE = re.compile(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\\n])*"')
ROOTS = 'family = "field"\ncharacteristic = 7\ndegree = 2\n[roots]\ndegree = 2'


def identifiers(paths):
    code = " ".join(_NOT_CODE.sub(" ", path.read_text()) for path in paths)
    return set(re.findall(r"\b[A-Za-z]\w*", code))


def clashes(folder, paths):
    """Returns the names in these files that another prefix than s would also give."""
    prefixed = ("s_", "S_")
    endings = tuple(n[1:] for n in identifiers(folder.rglob("*.h")) if n.startswith(prefixed))
    return {n for n in identifiers(paths) if n.endswith(endings) and not n.startswith(prefixed)}


@pytest.mark.parametrize("name", SAMPLES)
def test_no_private_name_ends_like_a_public_one(samples, name):
    folder = samples.generated(name)
    assert clashes(folder, folder.glob("test/*.c")) == set()


def test_the_search_finds_a_clash(tmp_path):
    (tmp_path / "s.h").write_text("#define S_DEGREE 2\nint s_roots(void);")
    (tmp_path / "a.c").write_text("int check_roots(int roots) { return TOP_DEGREE + s_roots(); }")
    assert clashes(tmp_path, [tmp_path / "a.c"]) == {"check_roots", "TOP_DEGREE"}


@pytest.mark.parametrize("prefix", ["check", "time", "roots"])
def test_a_prefix_that_is_a_word_of_the_test_programs_builds(tmp_path, prefix):
    folder = generate_into(tmp_path, ROOTS, prefix=prefix, targets=["portable"])
    assert "passed" in make(folder, "build/bench", "check", f"CFLAGS=-O0 {STRICT}")
