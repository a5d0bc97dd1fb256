"""This folder holds all that is particular to binary matrices, applied to blocks of bytes."""
