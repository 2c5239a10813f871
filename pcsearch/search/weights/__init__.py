"""The fitted numbers, in a file for each channel. `python -m tools.fit` writes them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
WEIGHTS: dict[str, dict[str, Any]] = {
    path.stem: json.loads(path.read_bytes()) for path in FOLDER.glob("*.json")
}
