"""Proves that the kernels of a formula compute it as the spec writes it.

A formula may have any degree, so no domain can follow a whole kernel. The proof has two halves:
each step of the code is shown to be a sum or a sum of products of earlier ones, and those steps are
shown to come to the same as the spec's.

| Module | Does |
|---|---|
| `meanings` | gives steps a normal form, in which two plans can be compared |
| `slices` | records a run of straight code, and cuts out the part for one step |
| `steps` | proves such a part for all operands, in the domain of its field |
| `straight` | does that for every step of a kernel, from mark to mark |
| `calls` | follows a kernel that only copies elements and calls proved kernels |
| `rows` | runs a kernel on many instances for every count at once |
| `claims` | states the claims, and joins those parts |
"""
