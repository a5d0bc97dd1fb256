"""Each algorithm is written once, as Python that builds IR, for any field that it suits."""
