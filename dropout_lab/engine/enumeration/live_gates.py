"""Find the gates that can matter, and plan a tree of their masks for each group of rows.

A gate cannot matter if its keep probability is 0 or 1, if the weights behind it are 0, or if the
unit in front of it gives 0 under every mask.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..._util.checks import Array
from ...gates import Dropout
from ...network import Network

MAX_GATES = 32
"""Enumeration is refused beyond this many live gates: one unit then takes seconds."""

UNITS_AT_ONCE = 2**20
"""Gates are counted for this many units of a batch at a time, so that it is refused early."""


class Stage(NamedTuple):
    """What one layer sends to the units of the later layers, which are stacked in order.

    ``fixed`` holds those of the ``weights`` that are always kept. Live gate g is open with
    probability ``keeps[g]``, and lets unit ``sources[g]`` reach all units, or those that
    ``gated[g]`` marks. The first units are the next layer's, with its bias and activation.
    ``origin`` is for ``tiny_variances.py``: what to add to the output of each gate's unit.
    """

    weights: Array
    fixed: Array
    bias: Array
    activation: Any
    sources: Array
    gated: Array
    keeps: tuple[float, ...]
    origin: Array | None = None

    def directions(self) -> Array:
        """The weights behind each gate: (gates, units)."""
        return self.weights.take(self.sources, 1).T * self.gated

    def start(self, outputs: Array) -> Array:
        """The sums with all live gates shut, and what each adds: (1 + gates, units, columns)."""
        terms = np.empty((1 + len(self.keeps), len(self.weights), outputs.shape[1]))
        np.dot(self.fixed, outputs, out=terms[0])
        terms[0, : len(self.bias)] += self.bias[:, None]
        fed = outputs.take(self.sources, 0)
        if self.origin is not None:
            fed += np.tile(self.origin, fed.shape[1] // self.origin.shape[1])
        np.multiply(self.directions()[:, :, None], fed[:, None], out=terms[1:])
        return terms


class Tree(NamedTuple):
    """Some rows of the input, and a stage for each layer but the last."""

    rows: slice
    x: Array
    stages: list[Stage]

    @property
    def gates(self) -> int:
        return sum(len(stage.keeps) for stage in self.stages)

    @property
    def size(self) -> int:
        """The number of sums in its largest layer, under all masks."""
        gates = accumulate(len(stage.keeps) for stage in self.stages)
        return len(self.x) * max(len(stage.weights) << next(gates) for stage in self.stages)


def count_gates(net: Network, x: Array, dropout: Dropout) -> Any:
    """The number of live gates on each row of ``x``."""
    counts = _gates_of_each_unit(_outgoing(net, dropout), dropout)
    return sum(map(np.dot, _live_units(net, x, dropout), counts))


def plan(net: Network, x: Array, dropout: Dropout, block: int, instead: str) -> list[Tree]:
    """Plan the trees. Rows share one if several fit in a ``block`` of sums."""

    def tree(row: int, live: Sequence[Array]) -> Tree:
        stages = []
        for j, w in enumerate(weights):
            gated, sources = np.array(1.0), (live[j] * counts[j]).nonzero()[0]
            if dropout.gates == "connections":
                targets, which = w[:, sources].nonzero()
                gated, sources = np.equal.outer(targets, range(len(w))), sources[which]
            bias, keeps = net.bias(j + 1), tuple(dropout.keeps[j][sources].tolist())
            stages.append(Stage(w, fixed[j], bias, net.activations[j], sources, gated, keeps))
        return Tree(slice(row, row + 1), x[row : row + 1], stages)

    x, weights, trees = np.array(x, order="F", ndmin=2), _outgoing(net, dropout), []
    fixed = [w * (p == 1) for w, p in zip(weights, dropout.keeps, strict=True)]
    counts = _gates_of_each_unit(weights, dropout)
    for first in range(0, len(x), at_once := max(1, UNITS_AT_ONCE // sum(net.sizes))):
        live = _live_units(net, x[first : (end := min(first + at_once, len(x)))], dropout)
        anywhere = [units.any(0) for units in live]
        together = sum(map(np.dot, anywhere, counts))
        if together > MAX_GATES < (most := np.max(sum(map(np.dot, live, counts)))):
            raise ValueError(
                f"net has {most} gates that can matter, so 2^{most} masks; enumeration stops "
                f"at 2^{MAX_GATES}. Use {instead}"
            )
        shared = tree(first, anywhere)
        if (step := block // shared.size) > 1:
            cuts = [slice(r, min(r + step, end)) for r in range(first, end, step)]
            trees += [Tree(cut, x[cut], shared.stages) for cut in cuts]
        else:
            trees += map(tree, range(first, end), zip(*live, strict=True))
    return trees


def _gates_of_each_unit(weights: list[Array], dropout: Dropout) -> list[Array]:
    return [w.any(0).astype(int) if dropout.gates == "units" else (w != 0).sum(0) for w in weights]


def _outgoing(net: Network, dropout: Dropout) -> list[Array]:
    """For each layer, its weights into the later layers that it or an earlier layer reaches."""
    stacks = []
    for j, size in enumerate(net.sizes[:-1]):
        later = range(j + 1, 1 + max(h for h, source in net.weights if source <= j))
        parts = [net.weights.get((h, j), np.zeros((net.sizes[h], size))) for h in later]
        stacks.append(np.concatenate(parts, dtype=np.float64) * dropout.kept_value(j))
    return stacks


@np.errstate(over="ignore", invalid="ignore")
def _live_units(net: Network, x: Array, dropout: Dropout) -> list[Any]:
    """For each layer and row, the units whose gates are random and whose range is not just 0."""
    hidden, random = net.activations[:-1], [p % 1 > 0 for p in dropout.keeps]
    if not any(activation.name in ("linear", "relu", "tanh") for activation in hidden):
        return [(x != 0) & random[0]] + [units[:, None].repeat(len(x), 1).T for units in random[1:]]
    ranges = [np.stack([x, x])]
    for h, activation in enumerate(hidden, 1):
        sums = net.bias(h)
        for source, w in net.incoming(h):
            p, ends = dropout.keeps[source], ranges[source] * dropout.kept_value(source)
            gated = np.concatenate([ends * (p == 1), ends * (p > 0)])
            span = np.stack([gated.min(0), gated.max(0)])
            sums = sums + span @ np.maximum(w, 0).T + span[::-1] @ np.minimum(w, 0).T
        whole = activation.name == "softmax"
        ranges.append(np.ones_like(sums) * [[[0]], [[1]]] if whole else activation(sums))
    return [ends.any(0) & units for ends, units in zip(ranges, random, strict=False)]
