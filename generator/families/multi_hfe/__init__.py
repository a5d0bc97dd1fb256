"""This folder holds the parameters, kernels and drivers of multi-HFE key encapsulation."""
