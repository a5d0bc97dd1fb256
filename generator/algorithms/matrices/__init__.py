"""Products of matrices and Gaussian elimination, over the small fields of `fields.digits`.

Arrays are dense and lie row by row, and no kernel touches a byte past their ends.
"""
