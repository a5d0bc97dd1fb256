"""Turns compiled kernels and templates into the files of an output folder."""
