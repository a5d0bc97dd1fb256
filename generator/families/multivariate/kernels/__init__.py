"""These kernels compose, pack and evaluate quadratic maps, and turn digits into elements."""
