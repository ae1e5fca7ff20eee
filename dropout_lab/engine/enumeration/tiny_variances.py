"""Variances that are tiny beside their means.

Outputs that agree in their first ten digits leave only six for the variance. So the tree is walked
again, carrying each subnetwork's difference from the likeliest one, and no two nearly equal numbers
are ever subtracted.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..._util.checks import Array
from ...activations import Elementwise, Logistic, Softmax, log_softmax, sigmoid
from .blocks import Block
from .live_gates import Stage
from .tree import Settled, walk

TINY_SPREAD = 1e-3
"""A standard deviation below this share of its mean has lost three digits."""


def is_tiny(statistics: Array) -> Array:
    """Whether each variance is tiny, given the statistics in the order of a ``Block``."""
    # An output near exp(S) inherits the rounding error of S, which grows with abs(log O).
    scale = statistics[0] * (np.abs(statistics[3]) + 1) if len(statistics) > 3 else statistics[0]
    return statistics[1] < np.square(TINY_SPREAD * scale)


def walk_differences(stages: Sequence[Stage], x: Array, settled: Settled) -> list[Block]:
    """The blocks of ``tree.walk``, less the sums and outputs of the likeliest mask.

    With d0 and O0 a gate and its unit under that mask, d O - d0 O0 = (d - d0) O + d0 (O - O0).
    The tree branches on whether d differs from d0, and the second term joins the fixed weights.
    """
    outputs, skipped, shifted, differs = x, x[:, :0], [], []
    for stage in stages:
        usual, fixed = np.array(stage.keeps) >= 0.5, stage.fixed.copy()
        np.add.at(fixed.T, stage.sources, stage.directions() * usual[:, None])
        total, units = outputs @ fixed.T, len(stage.bias)
        total[:, : skipped.shape[1]] += skipped
        sums, skipped = total[:, :units] + stage.bias, total[:, units:]
        gated, origin = stage.gated * np.where(usual, -1, 1)[:, None], outputs.T[stage.sources]
        moved = stage._replace(fixed=fixed, bias=0 * stage.bias, gated=gated, origin=origin)
        rare, f = tuple(min(p, 1 - p) for p in stage.keeps), stage.activation
        shifted.append(moved._replace(keeps=rare, activation=partial(change, f, sums)))
        outputs = f(sums)
        differs += usual.tolist()
    return walk(shifted, 0 * x, tuple(map(int.__xor__, settled, differs)))


def change(activation: Any, s: Array, step: Array) -> Array:
    """f(s + step) - f(s), to full relative accuracy however small the step."""
    match activation:
        case Logistic(gain=gain):
            # sigmoid(a) - sigmoid(b) = sigmoid(a) sigmoid(-b) (1 - exp(b - a))
            z, step = activation.logit(s), gain * step
            high, low = z + np.maximum(step, 0), z + np.minimum(step, 0)
            return sigmoid(high) * sigmoid(-low) * np.copysign(np.expm1(-np.abs(step)), step)
        case Elementwise("tanh"):
            return 2 * change(Logistic(gain=2), s, step)
        case Elementwise("exp"):
            return np.exp(s + np.maximum(step, 0)) * np.copysign(np.expm1(-np.abs(step)), step)
        case Elementwise("relu"):
            return np.maximum(np.minimum(s, 0) + step, -np.maximum(s, 0))
        case Softmax():
            leader = np.take_along_axis(step, s.argmax(-1)[None, None, :, None], -1)
            exp, logs, step = Elementwise("exp"), log_softmax(s), step - leader
            growth = np.log1p(change(exp, logs, step).sum(-1, keepdims=True))
            plain = activation(s + step) - np.exp(logs)
            return np.where(np.isfinite(growth), change(exp, logs, step - growth), plain)
    return step
