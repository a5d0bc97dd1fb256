"""This folder holds the parameters, kernels and drivers of Parallel-CFS signatures."""
