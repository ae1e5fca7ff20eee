"""Walk the tree of all masks.

Masks that agree on the gates of the early layers share those layers' outputs. So a node of the
tree holds what the gates so far have sent on, and branches on the next few gates. All nodes branch
at once: an array has a column for each node and each row of the input, the rows changing fastest.

A large tree is cut into subtrees, by settling its first gates in every way. The cut depends on the
network alone, and results are merged in one order, so any number of threads gives the same bits.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..._util.checks import Array
from ..._util.progress import progress
from ..._util.threads import threaded_map
from ...activations import Logistic
from .blocks import Block, Branches, add_up, branches_of
from .live_gates import Stage, Tree

BLOCK = 3 * 2**18
"""The most sums in a layer of a subtree. Fewer are mostly Python, and more overflow the cache."""

LAST_GATES, LAST_LOGISTIC = 9, 11
"""Gates in a layer's last branching. More leave less to do before it, but make its rows shorter."""

SMALL = 2**16
"""Subtrees with fewer sums are mostly Python, which threads would only slow down."""

BUFFER = 256
"""NumPy copies rows that are shorter than its buffer, which for ours costs more than it saves."""

Settled = tuple[int, ...]


def visit(
    trees: Sequence[Tree], work: Callable[[Tree, Settled], Any], block: int
) -> Iterator[tuple[int, float, Any]]:
    """Yield each subtree's tree number, probability and ``work(tree, settled gates)``."""

    def run(task: tuple[int, Settled]) -> tuple[int, float, Any]:
        number, settled = task
        keeps = [p for stage in trees[number].stages for p in stage.keeps]
        chance = math.prod(p if bit else 1 - p for bit, p in zip(settled, keeps, strict=False))
        with np.errstate(over="ignore", invalid="ignore"):  # which restores the buffer too
            np.setbufsize(BUFFER)
            return number, chance, work(trees[number], settled)

    cuts = [min(tree.gates, ((tree.size - 1) // block).bit_length()) for tree in trees]
    tasks = ((n, settled) for n, cut in enumerate(cuts) for settled in product((0, 1), repeat=cut))
    masks = [len(tree.x) << tree.gates for tree in trees]
    shared = 1 < sum(1 << cut for cut in cuts) <= sum(tree.size for tree in trees) // SMALL
    with threaded_map(shared) as each, progress(sum(masks), "Enumerating", " masks") as bar:
        for result in each(run, tasks):
            yield result
            bar.update(masks[result[0]] >> cuts[result[0]])


def walk(stages: Sequence[Stage], x: Array, settled: Settled) -> list[Block]:
    """Each layer of the subtree in which the first gates are ``settled``."""
    outputs, skipped, chances, blocks = x.T, x.T[:0], np.ones(1), []
    for stage in stages:
        terms, units = stage.start(outputs), len(stage.bias)
        if len(skipped):
            terms[0, : len(skipped)] += skipped
        known, settled = settled[: len(stage.keeps)], settled[len(stage.keeps) :]
        free = stage.keeps[len(known) :]
        cut = -LAST_LOGISTIC if isinstance(stage.activation, Logistic) else -LAST_GATES
        groups = [Branches(np.array([[1.0, *known]]), np.ones(1))] if known else []
        groups += [branches_of(free[:cut])] if free[:cut] else []
        for group in groups:
            terms, chances = _branch(group.masks, terms), (group.chances[:, None] * chances).ravel()
        last, own, later = branches_of(free[cut:]), terms[:, :units], terms[:, units:]
        table = last.outputs(stage.activation, own, len(x))
        blocks.append(Block(table, stage.activation, own, last, chances, groups, outputs))
        if stage is not stages[-1]:
            outputs, skipped = flat(table), flat(add_up(last.masks, later)) if later.size else x[:0]
            chances = (last.chances[:, None] * chances).ravel()
    return blocks


def flat(table: Array) -> Array:
    """Copy a table (branches, units, columns) into one in which each branch is a node."""
    return table.swapaxes(0, 1).copy().reshape(table.shape[1], -1)


def _branch(masks: Array, terms: Array) -> Array:
    """Branch on the first gates of ``terms``, which are as ``Stage.start`` gives them."""
    used = masks.shape[1]
    after = np.empty((1 + len(terms) - used, terms.shape[1], len(masks), terms.shape[2]))
    np.matmul(masks, terms[:used].swapaxes(0, 1), out=after[0])
    after[1:] = terms[used:, :, None]
    return after.reshape(*after.shape[:2], -1)
