"""This folder holds the parameters, kernels and drivers of Classic McEliece key encapsulation."""
