"""Proves a kernel of loops and calls for all its counts, by running it beside its algorithm.

A claim writes the textbook's algorithm in Python, on arrays that are functions of an unknown index.
Wherever a loop starts or a trip ends, the kernel's memory must be what the algorithm's is. One trip
of each loop is run, with its number unknown, so that this is an induction.

| File | Holds |
|---|---|
| `inequalities.py`, `paths.py` | Unknown numbers, and the cases that their comparisons make |
| `arrays.py` | Memory |
| `runs.py`, `calls.py` | The kernel's operations and loops, and its calls |
| `lists.py`, `beside.py` | Algorithms that also run on numbers, as in `root_reference.py` |
| The others | One claim each |
"""
