"""This folder holds the parameters, kernels and drivers of Rainbow and TTS signatures."""
