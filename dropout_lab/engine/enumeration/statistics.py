"""Exact ensembles, by visiting every mask."""

from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._util.arguments import check_inputs
from ..._util.checks import Array
from ...gates import check_dropout
from ...network import Keep, Network
from ...subnetworks import list_subnetworks
from ..results import Ensemble, assemble
from . import tree as trees
from .blocks import Block
from .live_gates import Tree, plan
from .tiny_variances import is_tiny, walk_differences

NAMES: dict[Any, tuple[str, ...]] = {
    Block.statistics: ("mean", "variance", "sum_mean", "mean_log", "mean_log_complement", "errors"),
    Block.moments: ("sum_centre", "sum_variance"),
    Block.extremes: ("lowest", "highest"),
}
"""What each visit finds. The first two begin with a mean and its variance. The rest may be None."""


def enumerate_ensemble(
    net: Network, x: ArrayLike, *, keep: Keep, gates: str = "units", inverted: bool = False
) -> Ensemble:
    """Average every unit over all masks, each weighted by its probability, in float64.

    At most 32 gates may matter. A gate does not count if its keep probability is 0 or 1, if its
    weights are 0, or if its unit's output is 0 under every mask. Memory does not grow with the
    number of masks. The call computes the last layer. An earlier layer visits its own, fewer masks
    when it is first read, and so do ``sum_variance``, ``lowest`` and ``highest``.

    Parameters
    ----------
    x
        One input, or a batch of rows.
    keep
        The probability that a gate keeps its unit: one number, or a list with one entry (a number,
        or one number a unit) for each layer but the last.
    gates
        ``"units"`` gives a unit one gate for all its outgoing weights. ``"connections"`` gives
        each weight its own gate, with the keep probability of the unit that it leaves.
    inverted
        Divide what is kept by ``keep``, as today's frameworks do.
    """
    inputs, dropout = check_inputs(net, x), check_dropout(net, keep, gates, inverted)
    instead = "sample_ensemble, or integrate_ensemble for a logistic layer 1"
    forest = plan(net, inputs, dropout, trees.BLOCK, instead)

    def find(h: int, name: str) -> dict[str, Any]:
        measure = next(measure for measure, names in NAMES.items() if name in names)
        parts = _measure([Tree(rows, x, stages[:h]) for rows, x, stages in forest], measure)
        found = np.concatenate(parts, -1).mT.reshape(-1, *inputs.shape[:-1], net.sizes[h])
        return dict(zip_longest(NAMES[measure], found))

    layers = assemble(net, inputs, net.depth, find)
    subnetworks = partial(list_subnetworks, net, inputs, dropout.keeps, gates, inverted)
    masks = 2 ** max(tree.gates for tree in forest)
    return Ensemble("enumeration", net.depth, layers, masks, subnetworks)


@np.errstate(over="ignore", invalid="ignore")
def _measure(forest: list[Tree], measure: Any) -> list[Array]:
    """Measure each tree's last layer. Compute again the variances that rounding may have spoilt."""
    if measure is Block.extremes:
        return _gather(forest, trees.walk, measure, _widen)
    found = _gather(forest, trees.walk, measure, _pool)
    if again := [n for n, part in enumerate(found) if is_tiny(part).any()]:
        moments = measure if measure is Block.moments else lambda b: b.moments(b.outputs)
        exact = _gather([forest[n] for n in again], walk_differences, moments, _pool)
        for n, (_, variance) in zip(again, exact, strict=True):
            np.copyto(found[n][1], variance, where=is_tiny(found[n]))
    return found


def _gather(forest: list[Tree], walk: Any, measure: Any, merge: Any) -> list[Array]:
    """Measure each subtree, and merge those of a tree: (statistics, units, rows)."""

    def work(tree: Tree, settled: trees.Settled) -> Array:
        return np.array(measure(walk(tree.stages, tree.x, settled)[-1]))

    found: dict[int, Array] = {}
    seen = [0.0] * len(forest)
    for n, chance, part in trees.visit(forest, work, trees.BLOCK):
        found[n] = merge(found[n], part, seen[n], chance) if n in found else part
        seen[n] += chance
    return list(found.values())


def _widen(a: Array, b: Array, *_: float) -> Array:
    return np.array([np.minimum(a[0], b[0]), np.maximum(a[1], b[1])])


def _pool(a: Array, b: Array, chance_a: float, chance_b: float) -> Array:
    """The variance of the whole is the variance within its parts plus that between them."""
    total = chance_a + chance_b
    share_a, share_b = (chance_a / total, chance_b / total) if total else (1, 0)
    pooled = share_a * a + share_b * b
    pooled[1] += share_a * share_b * (a[0] - b[0]) ** 2
    return pooled
