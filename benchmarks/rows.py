"""The work that is timed. Each group yields rows of the table."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

import dropout_lab as dl
from dropout_lab._util.checks import Array

from . import peers

KEEP = 0.8
MNIST_KEEP = [0.8, 0.5, 0.5]
MNIST_LAYERS = ["sigmoid", "sigmoid", "softmax"]


def agree_exactly(ours: list[Array], theirs: list[Array]) -> None:
    """The tolerance allows for the peers, which add up 2^26 terms one by one."""
    for a, b in zip(ours, theirs, strict=True):
        assert_allclose(np.ravel(a), np.ravel(b), rtol=1e-7, atol=1e-9)


@dataclass(frozen=True)
class Row:
    """One piece of work: our call, the peers' calls by name, and a check that they agree."""

    work: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    agree: Callable[[Any, Any], None] = agree_exactly


def _network(*sizes: int, skips: tuple = (), last: str = "sigmoid") -> tuple[dl.Network, Array]:
    """A logistic network with standard normal weights, and an input with no zeros."""
    rng = np.random.default_rng(sizes)
    edges = [(h, source) for source, h in pairwise(range(len(sizes)))] + list(skips)
    weights = {(h, j): rng.normal(size=(sizes[h], sizes[j])) for h, j in edges}
    biases = {h: rng.normal(size=n) for h, n in enumerate(sizes) if h}
    layers = ["sigmoid"] * (len(sizes) - 2) + [last]
    return dl.Network(weights, biases, layers), rng.uniform(0.2, 1, sizes[0])


def _enumerated(net: dl.Network, x: Array, keep: Any = KEEP, gates: str = "units") -> list[Array]:
    return _read(dl.enumerate_ensemble(net, x, keep=keep, gates=gates)[-1])


def _every_layer(net: dl.Network, x: Array) -> list[Array]:
    ensemble = dl.enumerate_ensemble(net, x, keep=KEEP)
    return [_read(ensemble[h]) for h in range(1, len(ensemble))][-1]


def _read(layer: dl.Layer) -> list[Array]:
    return [layer.mean, layer.variance, layer.geometric_mean, layer.nwgm]


def _beside_jax(work: str, net: dl.Network, x: Array, gates: str = "units") -> Row:
    ours = partial(_enumerated, net, x, KEEP, gates)
    return Row(work, ours, {"JAX": peers.jax_ensemble(net, x, KEEP, gates)})


def _name(net: dl.Network) -> str:
    return "-".join(map(str, net.sizes))


def unit() -> Iterator[Row]:
    for n, equal in (20, True), (23, True), (26, True), (23, False):
        net, x = _network(n, 1)
        keep = np.full(n, KEEP) if equal else np.linspace(0.3, 0.9, n)
        others = {
            "Numba": peers.numba_unit(net.weights[1, 0][0], net.bias(1)[0], x, keep),
            "JAX": peers.jax_ensemble(net, x, keep),
        }
        work = f"Enumerate one unit, {n} gates" + ("" if equal else ", each with its own keep")
        yield Row(work, partial(_enumerated, net, x, [keep]), others)


def deep() -> Iterator[Row]:
    for sizes in (7, 7, 6, 1), (8, 7, 7, 1), (10, 8, 6, 1), (9, 9, 8, 1):
        net, x = _network(*sizes)
        yield _beside_jax(f"Enumerate {_name(net)}, {sum(sizes) - 1} gates", net, x)


def sampling() -> Iterator[Row]:
    net = dl.random_network([784, 1200, 1200, 10], MNIST_LAYERS)
    x = dl.load_digits().x_test[3]

    def ours() -> list[tuple[Array, ...]]:
        e = dl.sample_ensemble(net, x, keep=MNIST_KEEP, samples=10_000)
        layers = [e[1], e[2], e[3]]
        return [(v.mean, v.standard_error(), v.variance, v.geometric_mean, v.nwgm) for v in layers]

    def agree(layers: list[tuple[Array, ...]], means: list[Array]) -> None:
        for (mean, error, *_), other in zip(layers, means, strict=True):
            assert np.all(np.abs(mean - other) < 5 * np.sqrt(2) * error)

    others = {
        name: peers.torch_sample(net, x, MNIST_KEEP, 10_000, tuned)
        for name, tuned in (("PyTorch", False), ("tuned PyTorch", True))
    }
    yield Row("Sample 784-1200-1200-10, 10,000 masks", ours, others, agree)


def training() -> Iterator[Row]:
    net, digits = dl.random_network([784, 256, 256, 10], MNIST_LAYERS), dl.load_digits()
    data = (net, digits.x_train, digits.y_train)

    def ours() -> float:
        run = dl.train(*data, keep=MNIST_KEEP, epochs=1, rate=0.1, momentum=0.9, inverted=True)
        return float(np.mean(run.losses))

    # The two sides draw different masks and batches, so their losses agree only roughly.
    peer, agree = (
        peers.torch_epoch(*data, MNIST_KEEP, 0.1, 0.9),
        partial(assert_allclose, rtol=0.05),
    )
    yield Row("Train 784-256-256-10, one epoch", ours, {"PyTorch": peer}, agree)


def integration() -> Iterator[Row]:
    net, x = dl.trained_network()[0], dl.load_digits().x_test[3]

    def ours(first: dl.Network) -> dl.Layer:
        return dl.integrate_ensemble(first, x, keep=KEEP)[1]

    def agree(layer: dl.Layer, means: list[Array]) -> None:
        assert np.all(np.abs(layer.mean - means[0]) < 6 * np.sqrt(layer.variance / 10_000) + 1e-6)

    book = "Integrate the 256 first-layer units of the book's network"
    for work, scale in (book, 1), ("The same, with weights 10 times as large", 10):
        first = dl.Network.chain([scale * net.weights[1, 0]], [net.bias(1)])
        others = {"PyTorch, 10,000 masks": peers.torch_sample(first, x, [KEEP], 10_000)}
        yield Row(work, partial(ours, first), others, agree)


def others() -> Iterator[Row]:
    yield _beside_jax("Connection gates, 4-4-1, 20 gates", *_network(4, 4, 1), gates="connections")
    skips = ((2, 0), (3, 0), (3, 1))
    yield _beside_jax("Skip connections, 9-6-6-1, 21 gates", *_network(9, 6, 6, 1, skips=skips))
    yield _beside_jax("Softmax, 11-9-10, 20 gates", *_network(11, 9, 10, last="softmax"))
    yield _beside_jax("A wide layer, 15-300, 15 gates", *_network(15, 300))
    for rows, sizes in (500, (4, 3, 1)), (5000, (4, 3, 1)), (50, (9, 7, 1)):
        net, x = _network(*sizes)
        batch = x + np.random.default_rng(0).normal(size=(rows, len(x)))
        yield (row := _beside_jax(f"A batch of {rows:,} rows, {_name(net)}", net, batch))
        if rows == 500:
            ours = partial(_every_layer, net, batch)
            yield replace(row, work="The same, reading the hidden layer too", ours=ours)


def gradients() -> Iterator[Row]:
    def ours(net: dl.Network, x: Array) -> list[Array]:
        return list(dl.expected_gradient(net, x, 1, keep=KEEP, loss="cross_entropy").values())

    for sizes in (19, 1), (8, 6, 5, 1):
        net, x = _network(*sizes)
        peer = peers.jax_gradient(net, x, np.ones(1), KEEP)
        yield Row(
            f"Expected gradient, {_name(net)}, 19 gates", partial(ours, net, x), {"JAX": peer}
        )


def importing() -> Iterator[Row]:
    def start(module: str) -> Callable[[], list[int]]:
        return lambda: [subprocess.run([sys.executable, "-c", f"import {module}"]).returncode]

    yield Row("Start Python and import", start("dropout_lab"), {"NumPy alone": start("numpy")})


GROUPS = (unit, deep, sampling, training, integration, others, gradients, importing)
