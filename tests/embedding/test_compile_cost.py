"""No file stalls a compiler. Memory is bounded; times are only printed (`pytest -rP`)."""

import sys

import pytest

from support.building import ROOT, cases, generate_into, output

LARGEST = "mceliece8192128pcf", "gemss256", "amns1500_64", "gf2_865", "pflash16_74_22", "cfs20_8"


@pytest.mark.parametrize("name", cases(LARGEST, ["aes_mixcolumns"]))
def test_each_file_compiles_in_a_gibibyte(tmp_path, name):
    generate_into(tmp_path, name)
    table = output(sys.executable, ROOT / "scripts/compile_cost.py", tmp_path)
    print(table)
    rows = [line.split("\t") for line in table.splitlines()]
    sources = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("src/**/*.c")}
    for build in ("-O0 -g", "-O2"):
        assert {row[4] for row in rows if row[3] == build} == sources
    assert all(0 < int(row[1]) < 1024 for row in rows)
