"""This folder holds the parameters, kernels and drivers of 3IC-p and pFLASH signatures."""
