"""This folder holds the parameters, kernels and drivers of GeMSS, Gui and Quartz signatures."""
