"""Products in GF(2)[x] / (x^n - 1), for n of some thousands of bits and more.

A few levels of Toom-Cook, which `levels` describes, turn a product into many short ones. Those are
independent, so `lanes` computes one in each 128 bits of a vector, by Karatsuba's method. `product`
joins the two, and chooses the levels.
"""

from .product import PRODUCT_METHODS, CyclicProduct, choose_cyclic_product

__all__ = ["PRODUCT_METHODS", "CyclicProduct", "choose_cyclic_product"]
