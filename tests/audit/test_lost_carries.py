"""The self-test, `verify` and `diff` each notice a lost carry that random operands never cause."""

import re
import subprocess

import pytest
from fieldsmith.cli import main

from support.building import generate_into, output, require, require_tools


@pytest.mark.parametrize(
    ("prime", "kernel"),
    [
        ("2^255 - 19", "mul"),
        pytest.param("2^255 - 19", "sqr", marks=pytest.mark.slow),
        pytest.param("2^256 - 2^224 + 2^192 + 2^96 - 1", "mul", marks=pytest.mark.slow),
    ],
)
def test_without_the_last_carry_of_a_product(tmp_path, capsys, prime, kernel):
    require("avx2")
    require_tools("nasm")
    spec = f'family = "field"\ncharacteristic = "{prime}"'
    folder = generate_into(tmp_path / "good", spec, targets=["avx2"], only=[kernel])
    bad = generate_into(tmp_path / "bad", spec, targets=["avx2"], only=[kernel])
    output("make", "-C", bad, "check")
    source = bad / f"src/avx2/{kernel}.asm"
    text = source.read_text()
    last = list(re.finditer(r"(?m)^ +adc \w+, 0\n", text))[-1]
    source.write_text(text[: last.start()] + text[last.end() :])

    self_test = subprocess.run(["make", "-C", bad, "check"], capture_output=True, text=True)
    assert "self-test FAILED" in self_test.stdout
    assert main(["verify", "--accept-sampled", str(bad)]) == 1
    assert main(["diff", str(folder), str(bad)]) == 1
    assert f"{kernel}.asm: another function" in capsys.readouterr().out
