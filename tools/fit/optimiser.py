"""What the fitting tools share."""

import json
from collections.abc import Callable

import numpy as np
import scipy.optimize

from pcsearch.search.weights import FOLDER, WEIGHTS


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, bounds=None
) -> np.ndarray:
    """`loss` returns its value and its gradient."""
    options = {"ftol": 1e-6, "maxcor": 30}
    return scipy.optimize.minimize(
        loss, start, jac=True, bounds=bounds, options=options, method="L-BFGS-B"
    ).x


def save_weights(name: str, group: str, values: object, fitted_on: dict[str, int]) -> None:
    """One group of a file's weights, with the number of examples that each task gave it."""
    own = WEIGHTS.setdefault(name, {})
    own[group] = values
    own["fitted_on"] = own.pop("fitted_on", {}) | {group: dict(sorted(fitted_on.items()))}
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in own.items()]
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
