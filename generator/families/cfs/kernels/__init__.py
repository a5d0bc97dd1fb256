"""Parallel-CFS decodes a Goppa code whose support is the whole field, once for each guess."""
