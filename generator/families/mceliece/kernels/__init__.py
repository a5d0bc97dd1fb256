"""Kernels for binary Goppa codes: decoding, key generation and encapsulation."""
