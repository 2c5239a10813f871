"""A sweep, such as `y=1..3:0.1` or `window=0.5,1,2`, as a list of options."""

from __future__ import annotations

import re
from decimal import Decimal

from pcsearch import limits
from pcsearch.errors import QueryError

_NUMBER = r"([0-9]{1,9}(?:\.[0-9]{1,9})?|\.[0-9]{1,9})"
_RANGE = re.compile(rf"{_NUMBER}\s*\.\.\s*{_NUMBER}(?:\s*:\s*{_NUMBER})?")


def sweep_to_options(sweep: str) -> list[str]:
    """A range includes both ends. Its step defaults to the last decimal place written: 1.0..3.0."""
    name, _, listed = (side.strip() for side in sweep.partition("="))
    advice = "Write a sweep as y=1..3:0.1, rising by the step, or list values: window=0.5,1,2."
    values: list[str] = []
    for item in map(str.strip, listed.split(",")):
        if not name or not item:
            raise QueryError(advice)
        if not (match := _RANGE.fullmatch(item)):
            values.append(item)
            continue
        first, last = Decimal(match[1]), Decimal(match[2])
        places = len(f"{first + last:f}".partition(".")[2])
        step = Decimal(match[3]) if match[3] else Decimal(1).scaleb(-places)
        if not step or last < first:
            raise QueryError(advice)
        count = min(int((last - first) / step), limits.SWEEP_VALUES) + 1
        values += [f"{first + k * step:f}" for k in range(count)]
    if len(values) > limits.SWEEP_VALUES:
        raise QueryError(f"A sweep can have {limits.SWEEP_VALUES:,} values. Take a larger step.")
    return [f"{name.lower()}={value}" for value in dict.fromkeys(values)]
