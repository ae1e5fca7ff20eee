"""The expected loss over the tree of all masks, and its gradient.

Masks that share a node share the way back from it too, so their errors are added up there. A gate
that cannot change an output enters the gradient linearly, so its mean stands in for it.
"""

from functools import partial

import numpy as np

from ..._util.checks import Array
from ...activations import Elementwise
from ...losses import Problem, loss_slope, loss_value
from ...network import Edge
from .blocks import Block, add_up
from .live_gates import Tree, plan
from .tree import Settled, flat, visit, walk

BLOCK = 2**18
"""A loss and the way back hold many arrays at once, so these subtrees are smaller."""


def enumerate_loss(problem: Problem) -> float:
    """The mean loss over masks and rows."""

    def work(tree: Tree, settled: Settled) -> float:
        blocks, sums = _forward(tree, settled)
        losses = loss_value(problem.loss, tree.stages[-1].activation, sums, target[tree.rows])
        return blocks[-1].average(losses.reshape(len(sums), 1, -1)).sum()

    net, x, target, dropout = problem[:4]
    trees = plan(net, x, dropout, BLOCK, "ensemble_loss, or sample_outputs for an estimate")
    return sum(chance * loss for _, chance, loss in visit(trees, work, BLOCK)) / len(x)


def enumerate_gradient(problem: Problem) -> dict[Edge, Array]:
    """The mean gradient over masks and rows."""
    net, x, dropout = problem.net, problem.x, problem.dropout
    trees = plan(net, x, dropout, BLOCK, "sample_gradient for an estimate")
    totals = [np.zeros(stage.weights.shape) for stage in trees[0].stages]
    for _, chance, parts in visit(trees, partial(_backward, problem), BLOCK):
        for total, part in zip(totals, parts, strict=True):
            total += chance / len(x) * part
    return {
        (h, j): totals[j][sum(net.sizes[j + 1 : h]) :][: len(w)] * dropout.kept_value(j)
        for (h, j), w in net.weights.items()
    }


def _forward(tree: Tree, settled: Settled) -> tuple[list[Block], Array]:
    """The blocks, and the last layer's sums as (branches, nodes, rows, units)."""
    stages = [*tree.stages[:-1], tree.stages[-1]._replace(activation=Elementwise("linear"))]
    *_, last = blocks = walk(stages, tree.x, settled)
    sums = last.outputs.reshape(*last.outputs.shape[:2], -1, len(tree.x)).transpose(0, 2, 3, 1)
    return blocks, sums


def _backward(problem: Problem, tree: Tree, settled: Settled) -> list[Array]:
    """The gradient for the weights of each stage, summed over the rows."""
    blocks, sums = _forward(tree, settled)
    back = loss_slope(problem.loss, tree.stages[-1].activation, sums, problem.target[tree.rows])
    back = back.transpose(0, 3, 1, 2).reshape(blocks[-1].outputs.shape)
    # Each mask is weighted once, by the chances of its branch and node in the last layer.
    (masks, chances, *_), gradients = blocks[-1].branches, []
    slopes = add_up(masks.T * chances, back) * blocks[-1].chances.repeat(len(tree.x))
    for layer in reversed(range(len(blocks))):
        stage, block = tree.stages[layer], blocks[layer]
        for group in reversed(block.earlier):
            slopes = slopes.reshape(*slopes.shape[:2], len(group.masks), -1)
            slopes = np.concatenate([(group.masks.T @ slopes[0]).swapaxes(0, 1), slopes[1:].sum(2)])
        # Now slopes[0] is for the sums, and slopes[1 + g] for what gate g adds to them.
        picks = np.equal.outer(stage.sources, range(len(block.inputs))).astype(float)
        gated = np.broadcast_to(stage.gated, slopes[1:].shape[:2])
        means = problem.dropout.keeps[layer] * (1 - gated.T @ picks)
        by_gate = gated * np.vecdot(slopes[1:], block.inputs[stage.sources, None])
        gradients.append(means * (slopes[0] @ block.inputs.T) + by_gate.T @ picks)
        if layer:
            errors = (stage.weights * means).T @ slopes[0]
            errors += picks.T @ (stage.directions()[:, None] @ slopes[1:])[:, 0]
            below, before = blocks[layer - 1], tree.stages[layer - 1]
            own = flat(add_up(below.branches.masks, below.terms))
            errors = before.activation.backward(errors.T, block.inputs.T, own.T).T
            back = np.concatenate([errors, slopes[0, : len(before.weights) - len(errors)]])
            back = back.reshape(len(back), len(below.outputs), -1).swapaxes(0, 1)
            slopes = add_up(below.branches.masks.T, back)
    return gradients[::-1]
