"""The shortest whole family: the XOR of a fixed number of words. A test copies it into place."""
