"""These kernels do linear algebra in constant time. Matrices are dense and lie row by row.

| Module | Works over | Holds |
|---|---|---|
| `products`, `rows`, `solving` | a `DigitField`, many digits to a word | products, linear systems |
| `vectors`, `inverse`, `eigenvalues` | any `Field` | inverses, characteristic polynomials |
| `blocks` | GF(2^8) and GF(2^16) | a matrix times long blocks |

No kernel touches a byte past the end of an array.
"""
