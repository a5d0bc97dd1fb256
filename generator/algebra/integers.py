"""Small functions of integers that sizes and counts need everywhere."""


def ceil_div(numerator: int, denominator: int) -> int:
    """Divides and rounds up."""
    return (numerator + denominator - 1) // denominator


def round_up(number: int, multiple: int) -> int:
    """Gives the least multiple of `multiple` that is at least `number`."""
    return ceil_div(number, multiple) * multiple


def trailing_zeros(number: int) -> int:
    """Gives the exponent of the greatest power of two that divides a number other than 0."""
    return (number & -number).bit_length() - 1
