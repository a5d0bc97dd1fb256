"""The published vectors, whose full files may lie in a folder beside the checkout."""

import hashlib
import json

import pytest

from .building import SHARED


def read_vectors(family, name):
    """Returns the records of a set, or skips the test if their file is missing."""
    path = SHARED / "vectors" / family / f"{name}.json"
    if not path.exists():
        pytest.skip("the vector files are not beside this checkout")
    return json.loads(path.read_text())


def sha256(data):
    return hashlib.sha256(data).hexdigest()
