"""The kernels that are particular to HQC: its two samplers, its two codes and its verdict."""
