"""The kernels of root finding, written once against the field protocol.

A *vector* is an array of plain elements. Kernels work on whole blocks of `lanes.width` of them, so
a vector is followed by padding. That must hold valid elements, but never affects a result.
Lengths are arguments, so that one set of kernels serves a polynomial and all its factors.
"""
