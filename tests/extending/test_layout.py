"""Rules of the layout that the import contract cannot state."""

import ast
import re
from collections import defaultdict

from fieldsmith.targets import TARGETS

from support.building import ROOT

SOURCES = {
    path.relative_to(ROOT / "generator").as_posix(): ast.parse(path.read_text())
    for path in sorted(ROOT.glob("generator/**/*.py"))
}


def test_no_two_classes_have_one_name():
    """The classes in binding/ are the public ones, whose names are fixed."""
    homes = defaultdict(list)
    for path, tree in SOURCES.items():
        for node in tree.body if not path.startswith("binding/") else ():
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path)
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_only_the_targets_know_their_names():
    """Every output has `portable`, so that name is part of the interface."""
    names = "|".join(name for name in TARGETS if name != "portable")
    found = []
    for path, tree in SOURCES.items():
        for node in ast.walk(tree) if not path.startswith("targets/") else ():
            word = node.value if isinstance(node, ast.Constant) else getattr(node, "id", None)
            if isinstance(word, str) and re.fullmatch(names, word, re.IGNORECASE):
                found.append(f"{path}:{node.lineno}")
    assert found == []


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, as in Debian 12, (?:ab)*+ keeps what a failed repetition consumed."""
    patterns = [
        node.value
        for tree in SOURCES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    repeated_group = re.compile(r"(?<![\\(])\)(?:[*+?]|\{[\d,]+\})\+")
    repeats = {text: len(repeated_group.findall(text)) for text in patterns}
    assert any(repeats.values())
    assert [text for text, count in repeats.items() if count > text.count("(?>")] == []
