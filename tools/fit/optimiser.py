"""What the fitting tools share."""

import json
from collections.abc import Callable

import numpy as np
import scipy.optimize

from pcsearch.ranking.weights import PATH, WEIGHTS


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray
) -> np.ndarray:
    """`loss` returns its value and its gradient."""
    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x


def save_weights(**groups: object) -> None:
    WEIGHTS.update(groups)
    lines = [f" {json.dumps(name)}: {json.dumps(group)}" for name, group in WEIGHTS.items()]
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
