"""Proves that kernels compute their mathematics, for all inputs.

A kernel that was read back runs on unknowns (`executor`), in a domain that keeps its results exact.
A *claim* says what those results must be. Claims take their mathematics from the spec, and use
none of the code that derives kernels.
"""
