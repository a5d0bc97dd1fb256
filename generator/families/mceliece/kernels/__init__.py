"""These are the kernels that are particular to Classic McEliece."""
