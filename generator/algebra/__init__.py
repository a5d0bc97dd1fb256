"""Mathematics with no code in mind: fields, moduli and linear maps."""
