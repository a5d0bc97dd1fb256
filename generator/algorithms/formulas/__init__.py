"""Compiles a user's formula into kernels, for any field.

| Module | Does |
|---|---|
| `sharing` | gathers the steps into polynomials, and has SymPy find what they share |
| `planning` | turns those into the sums and sums of products that one kind of code offers |
| `ordering` | moves products up, so that they overlap with the reduction before them |
| `inline` | builds a plan as straight code on the values of any arithmetic |
| `bounded` | the same for a large prime, whose numbers are reduced only where they must be |
| `limbs`, `lane_limbs` | those numbers, for one instance and for one in each lane |
| `calls` | builds a plan as calls on elements in memory |
| `sizing` | tells whether straight code would fit the cache and the stack |
| `counting` | counts a plan's operations, for `explain` |
| `kernels` | chooses among them, and builds the two public functions |
"""
