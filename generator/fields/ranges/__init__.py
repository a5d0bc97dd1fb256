"""Range analysis: bounds every lane, and reduces modulo p only where one could overflow.

| Module | Holds |
|---|---|
| `intervals` | interval arithmetic, and the proof that a result fits a lane of any width |
| `reductions` | the constants of each reduction, checked over its whole input range |
| `residues` | arithmetic on bounded values, for code that joins another builder's kernel |
| `placement` | the pass: a kernel written as if lanes never overflowed, made true |
"""

from .intervals import Interval, LaneOverflow
from .placement import place_reductions
from .residues import Bounded, Residues

__all__ = ["Bounded", "Interval", "LaneOverflow", "Residues", "place_reductions"]
