"""A set of numbers as the roots of a polynomial, and the way back."""

from pathlib import Path

import fieldsmith

field = fieldsmith.load(Path(__file__).with_name("gf2_32.toml"))

# Multiply by X - number for each. Coefficients go from the lowest up.
sketch = [field(1)]
for number in (2024, 7, 0xDEADBEEF, 31337):
    shifted, scaled = [field(0), *sketch], [c * field(number) for c in sketch] + [field(0)]
    sketch = [a - b for a, b in zip(shifted, scaled, strict=True)]

print(*(int(root) for root in field.roots(sketch)))
