"""No prefix makes a public name equal to one that the output uses for something else."""

import re

import pytest
from fieldsmith import InputError

from support.building import STRICT, cases, generate_into, make, output
from support.samples import EACH_SAMPLE, SAMPLES

_NOT_CODE = re.compile(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\\n])*"')
ROOTS = 'family = "field"\ncharacteristic = 7\ndegree = 2\n[roots]\ndegree = 2'


def identifiers(paths):
    code = " ".join(_NOT_CODE.sub(" ", path.read_text()) for path in paths)
    return set(re.findall(r"\b[A-Za-z]\w*", code))


def clashes(folder, paths):
    """Returns the names in these files that another prefix than s would also give."""
    prefixed = ("s_", "S_")
    public = identifiers(folder.rglob("*.h")) - {"s_"}  # that is a parameter of a kernel
    endings = tuple(n[1:] for n in public if n.startswith(prefixed))
    return {n for n in identifiers(paths) if n.endswith(endings) and not n.startswith(prefixed)}


@pytest.mark.parametrize("name", EACH_SAMPLE)
def test_no_private_name_ends_like_a_public_one(samples, name):
    folder = samples.generated(name)
    # kernels.h undefines this macro before it defines it.
    assert clashes(folder, folder.rglob("*.[ch]")) == {"KERNEL_STACK_BYTES"}


def test_the_search_finds_a_clash(tmp_path):
    (tmp_path / "s.h").write_text("#define S_DEGREE 2\nint s_roots(void);")
    (tmp_path / "a.c").write_text("int check_roots(int roots) { return TOP_DEGREE + s_roots(); }")
    assert clashes(tmp_path, [tmp_path / "a.c"]) == {"check_roots", "TOP_DEGREE"}


@pytest.mark.parametrize("prefix", cases(["check", "time", "roots", "first", "kernel"], ["roots"]))
def test_a_prefix_that_is_a_word_of_the_sources_builds(tmp_path, prefix):
    folder = generate_into(tmp_path, ROOTS, prefix=prefix, targets=["sse2"])
    assert "passed" in make(folder, "build/bench", "check", f"CFLAGS=-O0 {STRICT}")


@pytest.mark.parametrize(("name", "count"), [("multi_hfe", 1), ("cfs", 2)])
def test_every_prefix_that_clashes_with_the_nist_names_is_refused(tmp_path, name, count):
    options = {"nist_names": True, "targets": ["portable"]}
    folder = generate_into(tmp_path, SAMPLES[name], prefix="s", **options)
    endings = [n[1:] for n in identifiers([folder / "sample.h"]) if n.startswith("s_")]
    found = clashes(folder, [folder / "api.h"])
    prefixes = {n.removesuffix(ending) for n in found for ending in endings if n.endswith(ending)}
    assert len(prefixes) == count
    for prefix in prefixes:
        with pytest.raises(InputError, match="Choose another with --prefix"):
            generate_into(tmp_path, SAMPLES[name], prefix=prefix, **options)


def test_a_set_named_like_a_header_of_the_compiler_builds_with_cmake(tmp_path):
    spec = 'name = "emmintrin"\nfamily = "field"\ncharacteristic = 2\ndegree = 8'
    folder = generate_into(tmp_path, spec, targets=["sse2"], no_asm=True)
    output("cmake", "-S", folder, "-B", folder / "cmake")
    output("cmake", "--build", folder / "cmake")
    assert (folder / "cmake/libemmintrin.a").is_file()
