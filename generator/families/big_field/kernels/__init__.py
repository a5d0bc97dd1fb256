"""The central maps of 3IC and C* are simple in an extension of GF(q).

| Module | Holds |
|---|---|
| `extension` | the extension field, and its elements as digits |
| `central` | the two maps: their coefficients, and their inverses |
| `projection` | the test that a preimage has a last digit of zero |
"""
