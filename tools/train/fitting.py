"""Fit the network's weights to examples, with jax."""

from __future__ import annotations

import time

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

from pcsearch.listening import network, planes
from tools.train.examples import REST, UNKNOWN, Example

PITCH_CHANNELS, CLASS_CHANNELS = 24, 48
#: A batch is so many stretches of so many frames, laid end to end.
STRETCHES, FRAMES = 6, 64


def first_weights(rng: Generator) -> dict[str, np.ndarray]:
    weights = {}

    def dense(name: str, inputs: int, outputs: int, gain: float) -> None:
        weights[name] = rng.normal(0, gain / np.sqrt(inputs), (outputs, inputs))
        weights[f"{name} bias"] = np.zeros(outputs)

    def blocks(stage: str, steps: tuple, channels: int, intervals: int) -> None:
        for n in range(len(steps)):
            weights[f"{stage} {n} across"] = rng.normal(0, 0.05, (channels, 1, intervals))
            dense(f"{stage} {n} in", 4 * channels, channels, 1.2)
            dense(f"{stage} {n} out", channels, channels, 0.3)

    inputs = network.planes_to_inputs(np.zeros((1, planes.PLANES, planes.HEIGHT), np.uint8))
    dense("first", len(inputs), PITCH_CHANNELS, 1)
    blocks("pitch", network.PITCH_STEPS, PITCH_CHANNELS, 24 * network.OCTAVES)
    dense("fold", PITCH_CHANNELS, CLASS_CHANNELS, 0.4)
    blocks("class", network.CLASS_STEPS, CLASS_CHANNELS, 12)
    dense("last", CLASS_CHANNELS, 3, 0.1)
    weights["last bias"][2] = -4
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _stretch(example: Example, rng: Generator) -> tuple[np.ndarray, ...]:
    """Some labelled frames, at another speed, pitch and tone, and at times with no lead."""
    middle = rng.choice(np.flatnonzero(example.pitch != UNKNOWN))
    pace = rng.choice([1, rng.uniform(0.8, 1.3)])
    start = np.clip(middle - FRAMES * pace / 2, 0, max(len(example.pitch) - FRAMES * pace, 0))
    at = np.minimum(start + pace * np.arange(FRAMES), len(example.pitch) - 1).astype(int)
    heard = example.planes[at]
    tone = np.interp(np.arange(planes.HEIGHT), np.arange(9) * 13, rng.normal(0, 14, 9))
    levels = slice(planes.SPECTRUM.start, planes.SPECTRUM.stop - 1)
    heard[:, levels] = (heard[:, levels] + tone.astype(np.int16)).clip(0, 255)
    if rng.random() < 0.1:
        heard[:, planes.LEAD] = 0
    shift, pitch = rng.integers(-4, 5), example.pitch[at]
    starts = np.diff(np.cumsum(example.starts)[at], prepend=2**30) > 0
    rendered = np.full(FRAMES, not example.name)
    inputs = network.planes_to_inputs(heard, shift)
    return inputs, np.where(pitch >= 0, pitch + shift, pitch), starts, rendered


def _loss(weights: dict, inputs, pitch, starts, rendered) -> tuple:
    held, struck, octaves = network.run(weights, inputs, jnp)
    sounds, label = pitch >= 0, jnp.where(pitch >= 0, pitch % 12, 12)
    right = jax.nn.one_hot(label, 13)
    which = -(right * jax.nn.log_softmax(held)).sum(axis=1)
    when = optax.sigmoid_binary_cross_entropy(struck, right[:, :12] * starts[:, None]).sum(axis=1)
    place = jax.nn.one_hot(pitch - network.LOW, 12 * network.OCTAVES).reshape(octaves.shape)
    where = -(place * jax.nn.log_softmax(octaves, axis=1)).sum(axis=(1, 2))
    weight = sounds + 0.5 * (pitch == REST)
    total = (weight * (which + 2 * when + 0.1 * rendered * where)).mean()
    return total, (sounds & (held[:, :12].argmax(axis=1) == label)).sum() / sounds.sum().clip(1)


_OPTIMISER = optax.contrib.muon(1.0, weight_decay=0.02, adam_weight_decay=0.02)


@jax.jit
def _step(weights: dict, state, rate, batch) -> tuple:
    (loss, right), gradient = jax.value_and_grad(_loss, has_aux=True)(weights, *batch)
    updates, state = _OPTIMISER.update(gradient, state, weights)
    weights = jax.tree.map(
        lambda w, u: w + rate * (1 if w.ndim == 2 else 0.3) * u, weights, updates
    )
    return weights, state, jnp.array([loss, right])


def fit(
    weights: dict, examples: list[Example], shares: dict[str, float], steps: int, rate: float
) -> dict[str, np.ndarray]:
    """`shares` says how often each kind of example is drawn."""
    rng, state, seen = np.random.default_rng(steps), _OPTIMISER.init(weights), []
    kinds = np.array([example.kind for example in examples])
    chance = np.sqrt([np.count_nonzero(example.pitch != UNKNOWN) for example in examples])
    chance *= [shares.get(kind, 0) / chance[kinds == kind].sum() for kind in kinds]
    for step in range(steps):
        drawn = rng.choice(len(examples), STRETCHES, p=chance / chance.sum())
        inputs, *labels = zip(*(_stretch(examples[n], rng) for n in drawn), strict=True)
        batch = np.concatenate(inputs, axis=1), *map(np.concatenate, labels)
        now = rate * min((step + 1) / 40, 1, 1.5 * (1 - step / steps))
        weights, state, figures = _step(weights, state, now, batch)
        seen.append(np.asarray(figures))
        if len(seen) % 250 == 0:
            loss, right = np.mean(seen[-250:], axis=0)
            print(f"{len(seen)}: loss {loss:.3f}, {right:.3f} right, {time.process_time():.0f} s")
    return {name: np.asarray(array) for name, array in weights.items()}
