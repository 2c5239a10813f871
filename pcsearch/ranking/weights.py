"""The rankers' fitted numbers. `tools/fit/ranking.py` writes them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, Any] = json.loads(PATH.read_text(encoding="utf-8"))
