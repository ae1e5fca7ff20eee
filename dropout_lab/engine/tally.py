"""A layer's statistics and their standard errors, from a stream of samples."""

from typing import Any

import numpy as np

from .._util.checks import Array
from ..activations import Activation, Logistic
from ..means import log_outputs

GROUPS = 100
"""Samples are added up in this many independent groups, whose scatter gives an error to 7%."""


def standard_error(noise: Array, one_mask: Array, rounding: Array) -> Array:
    """An error bar, from the variance ``noise`` that was seen and two things that it cannot show.

    Balanced blocks may all agree though a rare one would not, so allow for three times what one
    mask adds to the statistic. And no scatter reveals rounding: allow four times its unit.
    """
    return np.hypot(np.sqrt(noise), np.hypot(3 * one_mask, 4 * rounding))


class Tally:
    """Running totals of one layer's samples, which come in independent blocks.

    Each quantity is measured from its first sample, so that a small variance survives beside a
    large mean. The standard errors of nonlinear statistics come from the delta method.
    """

    def __init__(self, activation: Activation, samples: int, block: int) -> None:
        self.activation, self.block, self.count = activation, block, 0
        groups = min(GROUPS, samples // block)
        self.edges = np.arange(groups + 1, dtype=np.int64) * (samples // block) // groups * block

    def add(self, sums: Array, outputs: Array) -> None:
        """Take in the next samples, of shape (samples, units)."""
        low, high = outputs.min(0), outputs.max(0)
        if isinstance(self.activation, Logistic) and low.min() > np.finfo(sums.dtype).tiny:
            values = [outputs, sums, log := np.log(outputs), log - self.activation.logit(sums)]
        else:
            values = [outputs, sums, *log_outputs(self.activation, sums)]
        if not self.count:
            self.origins, self.low, self.high = np.array([v[0] for v in values]), low, high
            self.totals = np.zeros((len(values) + 2, len(self.edges) - 1, len(low)))
        self.low, self.high = np.minimum(self.low, low), np.maximum(self.high, high)
        # Squares of very small or very large steps do not fit in float32.
        spread = self.high - self.low
        extreme = ((spread > 0) & (spread < 1e-15) | (spread > 1e15)).any()
        steps = np.empty((len(self.totals), *sums.shape), np.float64 if extreme else sums.dtype)
        for value, origin, step in zip(values, self.origins, steps, strict=False):
            np.subtract(value, origin, out=step)
        np.square(steps[:2], out=steps[-2:])
        if not self.count:
            self.first = steps[:, : self.block].copy()
        edges = np.clip(self.edges - self.count, 0, len(sums))
        ones = np.ones(len(sums), steps.dtype)
        for group in np.flatnonzero(np.diff(edges)):
            rows = slice(edges[group], edges[group + 1])
            self.totals[:, group] += ones[rows] @ steps[:, rows]
        self.count += len(sums)

    def statistics(self) -> dict[str, Any]:
        """The statistics of a ``Layer``, by name."""
        n, dtype, shift = self.count, self.origins.dtype, self.totals.sum(1) / self.count
        means, spreads = self.origins + shift[:-2], np.maximum(shift[-2:] - shift[:2] ** 2, 0)
        counts, deviation = np.diff(self.edges), spreads**0.5
        steps = np.hstack([self.totals / counts[:, None], self.first]) - shift[:, None]

        # For each statistic: what each group's means, and then each mask of the first block, do
        # to it, and the size of the numbers that are rounded on the way.
        size = abs(means[:2]) + deviation
        effects = {"mean": (steps[0], size[0]), "sum_mean": (steps[1], size[1])}
        effects["variance"] = steps[-2] - 2 * shift[0] * steps[0], size[0] * deviation[0]
        for i, g in enumerate(np.exp(means[2:])):
            effects[("geometric_mean", "complement_mean")[i]] = g * steps[2 + i], g
        if "complement_mean" in effects:
            nwgm = self.activation(means[1])
            move = self.activation.backward(steps[1], nwgm, means[1])
            effects |= {"nwgm": (move, nwgm), "gap": (steps[0] - move, means[0] + nwgm)}
        groups, eps, errors = len(counts), np.finfo(dtype).eps, {}
        noise = {k: counts @ m[:groups] ** 2 / (groups - 1) / n for k, (m, _) in effects.items()}
        if self.block == 1:  # Independent masks are the finest groups of all.
            noise["mean"], noise["sum_mean"] = spreads / (n - 1)
        noise["variance"] += 2 * noise["mean"] ** 2
        for name, (move, rounded) in effects.items():
            one_mask = np.sqrt(np.mean(move[groups:] ** 2, 0)) / n * (self.block > 1)
            errors[name] = standard_error(noise[name], one_mask, eps * rounded).astype(dtype)
        names = ("mean", "sum_mean", "mean_log", "mean_log_complement")
        fields = dict(zip(names, means, strict=False), lowest=self.low, highest=self.high)
        # The spread about a sample's own mean falls short by the variance of that mean.
        fields["variance"], fields["sum_variance"] = spreads + [noise["mean"], noise["sum_mean"]]
        return {name: value.astype(dtype) for name, value in fields.items()} | {"errors": errors}
