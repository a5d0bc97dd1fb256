"""Parallel-CFS: a Goppa code whose support is the whole field, decoded once for each guess."""
