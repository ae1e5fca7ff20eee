"""A block is one layer of a subtree: every branch of a few gates, at each of many nodes."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._util.checks import Array
from ...activations import Logistic, Softmax
from ...gates import all_masks, mask_probabilities
from ...means import log_outputs

SAFE = 1e-300
"""A number above this has lost no digits to underflow."""

SATURATED = 0.999
"""Above this output, 1 - O has lost three digits."""

MODERATE = 20
"""While abs(log b) is below this, an a that overflows or underflows errs by under 1e-298."""

MANY = 2**14
"""With fewer outputs than this, a short cut costs more in Python than it saves in NumPy."""


class Branches(NamedTuple):
    """Masks of a few gates, after a first column of ones, and the chance of each.

    Each mask of the first gates is joined to all ``width`` masks of the rest. The former go by how
    many are open, so if they share one keep probability, each of the ``runs`` is equally likely.
    """

    masks: Array
    chances: Array
    width: int = 1
    runs: tuple[slice, ...] = ()

    def outputs(self, activation: Any, terms: Array, rows: int) -> Array:
        """The outputs at each branch: (branches, units, columns).

        The exponential of a sum is a product: of a, from the first gates, and b, from the rest.
        There are few of each, and a logistic or softmax output needs no other exponential.
        """
        masks, width, shape = self.masks, self.width, (len(self.masks), *terms.shape[1:])
        if isinstance(activation, Logistic | Softmax) and math.prod(shape) >= MANY:
            b = add_up(masks[:width, 1:], terms[1:]) if width > 1 else np.zeros(1)
            if isinstance(activation, Softmax) and abs(b).max() < MODERATE:
                a = add_up(masks[::width], terms)
                odds = (np.exp(a - a.max(1, keepdims=True))[:, None] * np.exp(b)).reshape(shape)
                return np.multiply(odds, 1 / odds.sum(1, keepdims=True), out=odds)
            if isinstance(activation, Logistic) and abs(b := activation.logit(b)).max() < MODERATE:
                a, b = add_up(-activation.gain * masks[::width], terms)[:, None], np.exp(b)
                total = np.add(np.exp(a, out=a), b, out=None if width > 1 else a)
                return np.divide(b, total, out=total).reshape(shape)
        sums = add_up(masks, terms).reshape(*shape[:2], -1, rows).transpose(0, 2, 3, 1)
        return activation(sums).transpose(0, 3, 1, 2).reshape(shape)


def add_up(masks: Array, terms: Array) -> Array:
    """The sums under each mask: (masks, units, columns)."""
    return masks.dot(terms.reshape(len(terms), -1)).reshape(len(masks), *terms.shape[1:])


@lru_cache(32)
def branches_of(keeps: tuple[float, ...]) -> Branches:
    """Every mask of some gates. Rather more than half come first, which makes the runs long."""
    masks, first, runs = _sorted_masks(len(keeps))
    chances = mask_probabilities(masks[:, 1:], keeps)
    return Branches(masks, chances, len(masks) >> first, runs if len({*keeps[:first]}) == 1 else ())


@lru_cache
def _sorted_masks(count: int) -> tuple[Array, int, tuple[slice, ...]]:
    masks, first = all_masks(count), min(count, (count + 3) // 2)
    masks = np.insert(masks[masks[:, :first].sum(1).argsort(kind="stable")], 0, 1, axis=1)
    ends = accumulate((math.comb(first, k) for k in range(first + 1)), initial=0)
    return np.asfortranarray(masks, float), first, tuple(slice(*pair) for pair in pairwise(ends))


class Block(NamedTuple):
    """A layer's ``outputs``, with the axes (branches, units, columns). They may be overwritten.

    Its sums are ``add_up(branches.masks, terms)``. A mask has the chance of its branch times that
    of its node. The way back needs the ``earlier`` branchings of this layer, and its ``inputs``.
    """

    outputs: Array
    activation: Any
    terms: Array
    branches: Branches
    chances: Array
    earlier: list[Branches]
    inputs: Array

    def average(self, values: Array, chances: Array | None = None) -> Array:
        """The mean over masks, of an array shaped like the outputs: (units, rows)."""
        chances = self.branches.chances if chances is None else chances
        by_node = chances.dot(values.reshape(len(chances), -1))
        return self.chances @ by_node.reshape(values.shape[-2], len(self.chances), -1)

    def moments(self, values: Array | None = None) -> list[Array]:
        """The mean and variance of the sums, or of ``values``, which are overwritten."""
        values = add_up(self.branches.masks, self.terms) if values is None else values
        mean = self.average(values)
        row = mean[None, :, None].repeat(len(self.chances), 2).repeat(self.branches.width, 0)
        steps = values.reshape(-1, row.size)  # NumPy is quicker on long rows.
        steps -= row.ravel()
        return [mean, self.average(np.square(steps, out=steps).reshape(values.shape))]

    def extremes(self) -> list[Array]:
        """The lowest and highest outputs."""
        shape = (self.outputs.shape[1], len(self.chances), -1)
        return [end(end(self.outputs, 0).reshape(shape), 1) for end in (np.min, np.max)]

    def statistics(self) -> list[Array]:
        """The mean and variance of O, the mean of S, and those of log O and log(1 - O) if any."""
        sum_mean = self.average(self.terms, self.branches.chances.dot(self.branches.masks))
        logs = self._mean_logs(self.activation, sum_mean)
        return [*self.moments(self.outputs), sum_mean, *logs]

    def _mean_logs(self, activation: Any, sum_mean: Array) -> list[Array]:
        if not isinstance(activation, Logistic | Softmax):
            return log_outputs(activation, sum_mean)
        if (mean_log := self._mean_log(lambda o: o)) is not None:
            if isinstance(activation, Logistic):
                # Under each mask, log(1 - O) = log O - logit.
                return [mean_log, mean_log - activation.logit(sum_mean)]
            if self.outputs.max() < SATURATED:
                return [mean_log, self._mean_log(lambda o: 1 - o)]
        logs = log_outputs(activation, add_up(self.branches.masks, self.terms).mT)
        return [self.average(log.mT) for log in logs]

    def _mean_log(self, of: Callable[[Array], Array]) -> Any:
        """The mean of log of(O), for values in [0, 1], or None if some have underflowed."""
        outputs, (_, chances, width, runs) = self.outputs, self.branches
        if runs and outputs.size >= MANY:
            # Equally likely values can be multiplied first, and a product is cheaper than a log.
            table = outputs.reshape(-1, width, *outputs.shape[1:])
            products = np.empty((len(runs), *table.shape[1:]))
            for run, product in zip(runs, products, strict=True):
                np.multiply.reduce(of(table[run]), out=product)
            if products.min() > SAFE:
                firsts = chances.reshape(-1, width).take([run.start for run in runs], 0)
                return self.average(np.log(products, out=products), firsts.ravel())
        return self.average(np.log(values)) if (values := of(outputs)).min() > SAFE else None
