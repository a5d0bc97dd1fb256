"""A set that would break the promise on the stack is refused."""

import re

import pytest
from fieldsmith.cli import main
from fieldsmith.errors import InputError
from fieldsmith.ir import W64, Builder

from support.kernels import write_kernels


def with_scratch(size):
    k = Builder("hungry", "-")
    r, space = k.output("r", 8), k.scratch("space", size)
    k.clear(space, size, W64)
    r.store((space + (k.count("i") & 8)).load(W64))
    return k.finish()


def test_a_frame_over_the_limit_is_refused_by_name(tmp_path):
    write_kernels(tmp_path / "fits", [with_scratch(80 * 1024)], "portable", False)
    with pytest.raises(InputError, match=r"limit is 96 KiB.* hungry on portable.\n.*smaller"):
        write_kernels(tmp_path / "over", [with_scratch(96 * 1024)], "portable", False)
    assert not (tmp_path / "over").exists()


def test_the_command_says_so_unless_an_element_is_large(tmp_path, monkeypatch, capsys):
    command = ["gen", "gf31", "--target", "portable", "-o", str(tmp_path / "out")]
    monkeypatch.setattr("fieldsmith.emit.library.STACK_LIMIT", 1024)
    assert main(command) == 2
    assert re.search(r"could take \d+ KiB of stack", capsys.readouterr().err)
    monkeypatch.setattr("fieldsmith.emit.library.LARGE_ELEMENT", 0)
    assert main(command) == 0
