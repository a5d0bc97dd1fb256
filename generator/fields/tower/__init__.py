"""GF(2^n) as an extension of GF(16), for targets with a byte shuffle and no carry-less product."""

from .field import TowerField

__all__ = ["TowerField"]
