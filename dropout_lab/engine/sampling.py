"""Ensembles by Monte Carlo."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._util.arguments import check_inputs, check_network, check_outputs
from .._util.checks import Array, flag, generator, whole_number
from .._util.progress import progress
from ..gates import Dropout, check_dropout
from ..network import Keep, Network
from .random_masks import draw_masks, whole_blocks
from .results import Ensemble, assemble
from .tally import Tally

DRAWN = 2**21
"""The most numbers of one layer that are computed at once. Matrix products like it large."""

SLICE = 2**17
"""The most numbers that the other steps take at once, so that they stay in the cache."""


@np.errstate(over="ignore", invalid="ignore")
def sample_ensemble(
    net: Network,
    x: ArrayLike,
    *,
    keep: Keep,
    samples: int = 10_000,
    seed: Any = 0,
    gates: str = "units",
    inverted: bool = False,
    balanced: bool = False,
) -> Ensemble:
    """Estimate what :func:`enumerate_ensemble` computes, from ``samples`` random masks.

    Each row of a batch gets its own masks. Variances are unbiased, and every statistic has a
    :meth:`Layer.standard_error`. Memory does not grow with ``samples``. A float32 network is run,
    and reported, in float32. ``seed`` is an integer, a NumPy Generator, or None for fresh entropy.

    With ``balanced=True``, each gate is dropped its exact share of times in every block of 20
    masks (fewer, below 400 samples). That adds no bias and usually lowers the error, which is then
    taken from the scatter of the blocks. ``samples`` is rounded up to whole blocks.
    """
    inputs = check_inputs(net, x, check_network(net).dtype)
    dropout = check_dropout(net, keep, gates, inverted)
    samples, block = whole_blocks(whole_number(samples, "samples", 2), flag(balanced, "balanced"))
    rng, results = generator(seed), []
    rows = inputs.reshape(-1, net.sizes[0])
    with progress(samples * len(rows), "Sampling", " masks") as bar:
        for row in rows:
            tallies = [Tally(activation, samples, block) for activation in net.activations]
            for h, _, sums, outputs in _draw(net, row, dropout, samples, block, rng, bar):
                tallies[h - 1].add(sums, outputs)
            results.append([tally.statistics() for tally in tallies])

    def join(parts: list[Any]) -> Any:
        if isinstance(parts[0], dict):
            return {name: join([part[name] for part in parts]) for name in parts[0]}
        return np.reshape(parts, (*inputs.shape[:-1], -1))

    layers = assemble(net, inputs, net.depth, lambda h, _: join([row[h - 1] for row in results]))
    return Ensemble("sampling", net.depth, layers, samples)


@np.errstate(over="ignore", invalid="ignore")
def sample_outputs(
    net: Network,
    x: ArrayLike,
    *,
    keep: Keep,
    samples: int = 1000,
    seed: Any = 0,
    gates: str = "units",
    inverted: bool = False,
    sums: bool = False,
    balanced: bool = False,
) -> list[Array]:
    """Return every layer's outputs under ``samples`` random masks, the input first.

    Each array has shape (samples, units), or (samples, rows, units) for a batch. With ``sums=True``
    they hold the sums S instead. The same seed draws the same masks as :func:`sample_ensemble`.
    """
    inputs = check_inputs(net, x, check_network(net).dtype)
    dropout = check_dropout(net, keep, gates, inverted)
    samples, block = whole_blocks(whole_number(samples, "samples", 1), flag(balanced, "balanced"))
    rng, sums = generator(seed), flag(sums, "sums")
    rows = inputs.reshape(-1, net.sizes[0])
    layers = {h: np.empty((samples, len(rows), n), net.dtype) for h, n in enumerate(net.sizes) if h}
    with progress(samples * len(rows), "Sampling", " masks") as bar:
        for r, row in enumerate(rows):
            for h, start, s, o in _draw(net, row, dropout, samples, block, rng, bar):
                layers[h][start : start + len(s), r] = check_outputs(s if sums else o, h)
    shaped = [layer.reshape(samples, *inputs.shape[:-1], -1) for layer in layers.values()]
    return [np.broadcast_to(inputs, (samples, *inputs.shape)), *shaped]


def _draw(
    net: Network, x: Array, dropout: Dropout, samples: int, block: int, rng: Any, bar: progress
) -> Iterator[tuple[int, int, Array, Array]]:
    """Yield (layer, first sample, sums, outputs) for slices of the samples, soon overwritten.

    This is ``passes.run`` a layer at a time and in place, which the benchmarks show to be faster.
    """
    # An input of 0 needs neither a gate nor its weights, and the others go into their weights.
    (live,) = x.nonzero()
    keeps, weights = [dropout.keeps[0][live], *dropout.keeps[1:]], {}
    for (h, source), w in net.weights.items():
        w = w if source else w[:, live] * x[live]
        weights[h, source] = w / keeps[source].astype(w.dtype) if dropout.inverted else w
    by_unit, sizes = dropout.gates == "units", [len(live), *net.sizes[1:]]
    widest = max(*sizes, *(0 if by_unit else w.size for w in weights.values()))
    step = min(samples, max(1, DRAWN // widest // block) * block)
    # Each layer's array holds its sums, and then what it sends on.
    room = [np.empty((step, n), x.dtype) for n in sizes]
    for start in range(0, samples, step):
        layers = [layer[: samples - start] for layer in room]
        count = len(layers[0])
        layers[0][:] = draw_masks(rng, keeps[0], layers[0].shape, block) if by_unit else 1
        for h, activation in enumerate(net.activations, 1):
            for i, (source, _) in enumerate(net.incoming(h)):
                w, out = weights[h, source], None if i else layers[h]
                if by_unit:
                    sent = np.matmul(layers[source], w.T, out=out)
                else:
                    masks = draw_masks(rng, keeps[source], (count, *w.shape), block)
                    sent = np.einsum("mij,mj->mi", masks * w, layers[source], out=out)
                if i:
                    layers[h] += sent
            gated, masks = by_unit and h < net.depth, np.ones((count, 1), bool)
            masks = draw_masks(rng, keeps[h], layers[h].shape, block) if gated else masks
            for first in range(0, count, rows := max(block, SLICE // sizes[h])):
                sums = layers[h][first : first + rows]
                sums += net.bias(h)
                yield h, start + first, sums, (outputs := activation(sums))
                np.multiply(outputs, masks[first : first + rows], out=sums)
        bar.update(count)
