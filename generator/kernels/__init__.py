"""Algorithms, written once as Python that builds IR."""
