import pytest

from support.building import shared_folder
from support.samples import Samples


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    return Samples(shared_folder(tmp_path_factory) / "samples")
