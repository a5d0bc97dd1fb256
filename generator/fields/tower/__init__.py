"""GF(2^n) as an extension of GF(16), by byte shuffles, or of GF(256), by GFNI."""

from .field import TowerField

__all__ = ["TowerField"]
