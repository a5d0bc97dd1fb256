"""Every family reads the spec.toml that it writes."""

import pytest
from fieldsmith import catalogue
from fieldsmith import spec as specs

from support.samples import EACH_SAMPLE


@pytest.mark.parametrize("name", EACH_SAMPLE)
def test_the_written_spec_reads_back_unchanged(samples, name):
    path = samples.generated(name) / "spec.toml"
    assert specs.to_toml(catalogue.load(str(path))) == path.read_text()
