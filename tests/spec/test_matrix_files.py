"""Matrices as people type them and as programs print them."""

import json

import numpy as np
import pytest
import sympy
from fieldsmith import catalogue, spec
from fieldsmith.errors import InputError

ROWS = [[1, 1, 0], [0, 0, 0], [1, 1, 0], [0, 1, 0]]
LINES = "1 1 0\n0 0 0\n1 1 0\n0 1 0\n"
FLAT = "1,1,0,0,0,0,\n1,1,0,0,1,0"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "m.txt").write_bytes(text.encode(encoding))
        (tmp_path / "demo.toml").write_text('family = "linear-map"\nmatrix = "m.txt"')
        lines = spec.attachments(catalogue.load(str(tmp_path / "demo.toml")))["matrix.txt"].decode()
        return [[int(bit) for bit in line] for line in lines.split()]

    return write_and_read


FORMS = {
    "digits": "110\n000\n110\n010",
    "mixed separators": "\ufeff1 1 0\r\n\r\n0\t0\t0\r\n1, 1, 0\r\n0;1;0\r\n",
    "comments": "# title\n[[1, 1, 0],\n [0, 0, 0],  # unused\n [1, 1, 0],\n [0, 1, 0]]\n",
    "floats": "1.0 1.000e+00 0.0\n0. 0. 0.\n1E+00,1,0\n0 1 0\n",
    "list": str(ROWS),
    "tuples": "M = " + str(tuple(map(tuple, ROWS))),
    "lists without an outer one": str(ROWS)[1:-1],
    "json": json.dumps(ROWS, indent=2),
    "strings": '["110", "000", "110", "010"]',
    "numpy": repr(np.array(ROWS, dtype=np.uint8)),
    "numpy floats": str(np.array(ROWS, dtype=float)),
    "numpy booleans": repr(np.array(ROWS, dtype=bool)),
    "galois": f"GF({ROWS}, order=2)",
    "sympy": repr(sympy.Matrix(ROWS)),
    "sympy pretty": sympy.pretty(sympy.Matrix(ROWS), use_unicode=True),
    "latex": sympy.latex(sympy.Matrix(ROWS)),
    "latex lines": "\\begin{pmatrix}\n1&1&0 \\\\\n0&0&0 \\\\\n1&1&0 \\\\\n0&1&0\n\\end{pmatrix}",
    "matlab": "A = [1 1 0; 0 0 0; 1 1 0; 0 1 0]; % four rows",
    "matlab lines": "[1 1 0\n0 0 0; 1 ...\n 1 0\n0 1 0]",
    "matlab display": "ans =\n\n" + LINES,
    "semicolons alone": "1 1 0; 0 0 0; 1 1 0; 0 1 0",
    "semicolons in brackets": "[1;1;0\n0;0;0\n1;1;0\n0;1;0]",
    "pari": "[Mod(1, 2), Mod(1, 2),\n Mod(0, 2); 0, 0, 0; 1, 1, 0; 0, 1, 0]",
    "pari display": "[1 1 0]\n\n[0 0 0]\n\n[1 1 0]\n\n[0 1 0]\n",
    "sage": f"matrix(GF(2), {ROWS})",
    "sage blocks": "[1 1|0]\n[0 0|0]\n[---+-]\n[1 1|0]\n[0 1|0]",
    "magma": f"M := Matrix(GF(2), 4, 3, [{FLAT}]);",
    "magma wrapped": "[1 1\n 0]\n[0 0\n 0]\n[1 1\n 0]\n[0 1\n 0]",
    "gap": str(ROWS).replace("0", "0*Z(2)").replace("1", "Z(2)^0"),
    "gap display": LINES.replace("0", "."),
    "mathematica": "{{1, 1, 0}, {0, 0, 0}, {1, 1, 0}, {0, 1, 0}}",
    "c": "/* M */\nconst uint8_t m[4][3] = {\n{1,1,0}, {0,0,0}, // 2\n{1,1,0}, {0,1,0},\n};",
    "c flat": f"int m[4][3] = {{{FLAT}}};",
    "markdown": f"```csv\n{LINES}```\n",
    "size": "4 3\n" + LINES,
    "size with a cross": "4x3\n" + LINES,
    "count and size": "1\n4 3\n" + LINES,
}


@pytest.mark.parametrize("form", FORMS)
def test_ways_to_write_a_matrix(read, form):
    assert read(FORMS[form]) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(read, encoding):
    assert read(LINES, encoding) == ROWS
    assert read("10\n01", encoding) == [[1, 0], [0, 1]]


@pytest.mark.parametrize("columns", [37, 64, 72, 108])
@pytest.mark.parametrize("printed", [str, repr])
def test_rows_that_numpy_wraps(read, columns, printed):
    matrix = np.random.default_rng(columns).integers(2, size=(3, columns))
    assert read(printed(matrix)) == matrix.tolist()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1;0;1", [[1, 0, 1]]),
        ("[1;0;1]", [[1], [0], [1]]),
        ("[1, 0, 1]", [[1, 0, 1]]),
        ("1\n1\n", [[1], [1]]),
        ("1 1\n1 0\n", [[1, 1], [1, 0]]),
        ("10 10\n11 00\n", [[1, 0, 1, 0], [1, 1, 0, 0]]),
        ("10 10\n" + "1111100000\n" * 10, [[1] * 5 + [0] * 5] * 10),
        ("2\n1 0\n1 1\n", [[1, 0], [1, 1]]),
        ("10\n01\n\n11\n00\n", [[1, 0], [0, 1], [1, 1], [0, 0]]),
    ],
)
def test_shapes_that_look_alike(read, text, rows):
    assert read(text) == rows


def test_the_largest_matrix(read):
    assert read(("1" * 1024 + "\n") * 1024) == [[1] * 1024] * 1024


BAD_MATRICES = [
    ("\n\n", "no rows"),
    ("101\n\n10\n", "line 3: this row has 2 columns, but the first has 3"),
    ("1\n1 0\n0 1\n", "line 2: this row has 2 columns"),
    ("[[1, 0],\n [1]]", "line 2: this row has 1 columns"),
    ("[[1, 0], []]", "an entry is empty"),
    ("1,,1\n1,,0\n", "an entry is empty"),
    ("1 2\n0 1\n", 'line 1: found "2"'),
    ("1,0\n#DIV/0!,1\n", 'line 2: found "#"'),
    ("1.01 0\n", 'found "."'),
    ("0b10\n0b01\n", 'found "b"'),
    ("1" * 1025, "1025 columns are past the limit of 1024"),
    ("1\n" * 1025, "line 1025: more rows than the limit of 1024"),
    ("[1]" * 1025, "more rows than the limit of 1024"),
    ("3 4\n" + LINES, "says 3 rows and 4 columns, but the matrix has 4 and 3"),
    ("1\n5 3\n" + LINES, "line 2: this says 5 rows"),
    (f"Matrix(GF(2), 4, [{FLAT}])", "says 4 rows and 4 columns"),
    ("2\n4 3\n" + LINES + "4 3\n" + LINES, "line 1: the file holds more than one matrix"),
    (f"{ROWS}\n\n{ROWS}", "line 3: the file holds more than one matrix"),
    (f"A = {ROWS}\nB = {ROWS}", "more than one matrix"),
    ("[1 0; 0 1]\n[1 1; 0 1]", "more than one matrix"),
    ("[1 0\n 0 1]\n[1 1\n 0 1]", "more than one matrix"),
    ("[1 0]\n[0 1]\n\n[1 1]\n[0 1]", "line 4: the file holds more than one matrix"),
    (str([ROWS, ROWS]), "three deep"),
    (str(ROWS)[:-1], "never closed"),
    ("[1 0]]", "closes nothing"),
    ("[1 0] 1\n[0 1] 1", "outside the rows' brackets"),
    (f"transpose({ROWS[0]})", 'found "transpose"'),
    (f"array({ROWS}).T", "three deep"),
    ("[1 1; 0 1]'", "may mean the transpose"),
    (str(np.eye(64, dtype=int)), "Print the whole matrix"),
    ("110,011", "one row or several"),
    ("[1 0] [0 1]\n[1 1] [0 1]", "one row or several"),
    ("1 0; 0 1\n1 1; 0 1", "may or may not end a row"),
]


@pytest.mark.parametrize(("text", "expected"), BAD_MATRICES, ids=[w for _, w in BAD_MATRICES])
def test_bad_matrix(read, text, expected):
    with pytest.raises(InputError, match=r"demo\.toml: matrix: .*m\.txt") as caught:
        read(text)
    assert expected in str(caught.value)
