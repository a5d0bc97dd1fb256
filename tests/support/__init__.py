"""What the tests share: building sets and kernels, and calling them through ctypes."""
