"""These kernels compose, pack and evaluate the quadratic maps of public keys."""
