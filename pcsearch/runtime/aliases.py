"""Types that every layer uses."""

import os
from collections.abc import Callable

PathLike = str | os.PathLike[str]
#: Called with the work done, the work in all, and what is in hand.
Progress = Callable[[float, float, str], object] | None
