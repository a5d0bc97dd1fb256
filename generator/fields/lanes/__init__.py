"""Arithmetic on a register full of small elements, derived for any modulus.

| Module | Holds |
|---|---|
| `base` | `Lanes`, which has all that does not depend on the field |
| `planes` | the moves between elements in memory and registers of like parts |
| `modular` | sums and differences modulo a number that may fill its lane |
| `residues` | what the primes above 2^15 share |
| `short_primes`, `half_word_primes`, `word_primes` | GF(p) below 2^15, 2^32 and 2^64 |
| `word_sums` | long sums of products for the last of those |
| `fixed_factors` | Shoup's product by one element of such a field, for the NTT |
| `extension` | polynomials over any of those |
| `matrix` | a tower over any of those, in its own basis |
| `binary`, `byte_planes` | GF(2^n) up to n = 32 |
| `choosing` | the candidates for each kind of field, and their prices |
"""
