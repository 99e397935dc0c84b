"""`cached_property` as Python 3.12 has it.

That of 3.11 has one lock for all instances of a class, so threads that work on different objects take turns.
"""

import functools
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __init__(self, function: object) -> None:
            super().__init__(function)
            self.lock = nullcontext()


__all__ = ["cached_property"]
