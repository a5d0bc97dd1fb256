"""Matrices of m-vectors over GF(16) and GF(256), in which UOV and MAYO keep m quadratic forms.

An *entry* of such a matrix is m packed elements, one for each form. A matrix lies row by row, with
no gaps, and a triangular one has only the entries on and above the diagonal.

| Module | Holds |
|---|---|
| `products` | A matrix of digits times one of m-vectors, in panels of rows |
| `streamed` | The same for one row of digits, straight from AES |
| `entries` | Kernels that move whole entries: transposing, folding and unpacking |
| `solving` | Linear systems whose columns are m-vectors |
"""
