"""What a skilled user would write instead of calling the engine.

Each function prepares its peer and returns the call to time. Networks are chains or graphs of
logistic units, and every peer uses all the cores that the process may run on.
"""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np
import torch

import dropout_lab as dl
from dropout_lab._util.checks import Array

jax.config.update("jax_enable_x64", True)

JAX_BLOCK = 4096
TORCH_BLOCK = 1000


@np.errstate(invalid="ignore")  # In float32, a saturated output has a log of minus infinity.
def _finish(mean: Any, square: Any, log_g: Any, log_complement: Any) -> list[Array]:
    """The mean, variance, G and NWGM, from four sums over masks."""
    return [mean, square - mean**2, np.exp(log_g), 1 / (1 + np.exp(log_complement - log_g))]


@numba.njit(fastmath=True, parallel=True)
def _numba_sums(terms: Array, bias: float, keep: Array) -> tuple[float, float, float, float]:
    mean = square = log_g = log_complement = 0.0
    for mask in numba.prange(1 << len(terms)):
        s, p = bias, 1.0
        for j in range(len(terms)):
            bit = (mask >> j) & 1
            s += bit * terms[j]
            p *= keep[j] if bit else 1 - keep[j]
        o = 1 / (1 + math.exp(-s))
        log_o = math.log(o)
        mean += p * o
        square += p * o * o
        log_g += p * log_o
        log_complement += p * (log_o - s)
    return mean, square, log_g, log_complement


def numba_unit(w: Array, bias: float, x: Array, keep: Array) -> Callable[[], list[Array]]:
    """One logistic unit, by a compiled loop over masks."""
    return lambda: _finish(*_numba_sums(w * x, bias, keep))


def _jax_sums(net: dl.Network, weights: Any, x: Any, masks: Any, gates: str) -> Any:
    """The last layer's sums under a block of masks."""
    outputs, used, gated = [x], 0, []
    for h, activation in enumerate(net.activations, 1):
        if gates == "units":
            gated.append(outputs[-1] * masks[:, used : used + net.sizes[h - 1]])
            used += net.sizes[h - 1]
        s = jnp.asarray(net.bias(h))
        for source, _ in net.incoming(h):
            w = weights[h, source]
            if gates == "units":
                s = s + gated[source] @ w.T
            else:
                mask = masks[:, used : used + w.size].reshape(-1, *w.shape)
                s = s + (mask * w * outputs[source][..., None, :]).sum(-1)
                used += w.size
        outputs.append(getattr(jax.nn, activation.name)(s))
    return s


def _jax_over_masks(count: int, keep: Any, total: Callable[[Any, Any], Any]) -> Any:
    """Add up ``total(masks, probabilities)`` over blocks of all masks."""
    size = min(JAX_BLOCK, 2**count)

    def block(start: Any) -> Any:
        masks = (start + jnp.arange(size))[:, None] >> jnp.arange(count) & 1
        return total(masks, jnp.where(masks, keep, 1 - keep).prod(1))

    parts = jax.lax.map(block, jnp.arange(0, 2**count, size))
    return jax.tree.map(lambda part: part.sum(0), parts)


def jax_ensemble(
    net: dl.Network, x: Array, keep: Any, gates: str = "units"
) -> Callable[[], list[Array]]:
    """The last layer's statistics, by a jitted map over masks, and over the rows of a batch."""
    count, softmax = len(dl.gate_labels(net, gates)), net.activations[-1].name == "softmax"

    def one_row(weights: Any, row: Any, keep: Any) -> Any:
        def total(masks: Any, p: Any) -> Any:
            s = _jax_sums(net, weights, row, masks, gates)
            o = jax.nn.softmax(s) if softmax else jax.nn.sigmoid(s)
            log_o = jnp.log(o)
            return p @ o, p @ o**2, p @ log_o, p @ (log_o - s)

        return _jax_over_masks(count, keep, total)

    @jax.jit
    def sums(weights: Any, rows: Any, keep: Any) -> Any:
        return jax.lax.map(lambda row: one_row(weights, row, keep), rows)

    def call() -> list[Array]:
        mean, variance, g, nwgm = _finish(*map(np.array, sums(net.weights, np.atleast_2d(x), keep)))
        return [mean, variance, g, g / g.sum(-1, keepdims=True) if softmax else nwgm]

    return call


def jax_gradient(
    net: dl.Network, x: Array, target: Array, keep: float
) -> Callable[[], list[Array]]:
    """The expected gradient of cross-entropy, by automatic differentiation of each block."""

    def loss(weights: Any, x: Any, masks: Any, p: Any) -> Any:
        s = _jax_sums(net, weights, x, masks, "units")
        return p @ (jax.nn.softplus(s) - target * s).sum(-1)

    @jax.jit
    def gradient(weights: Any, x: Any) -> Any:
        count = sum(net.sizes[:-1])
        return _jax_over_masks(count, keep, lambda m, p: jax.grad(loss)(weights, x, m, p))

    return lambda: [np.array(g) for g in gradient(net.weights, x).values()]


def torch_sample(
    net: dl.Network, x: Array, keep: list[float], samples: int, tuned: bool = True
) -> Callable[[], list[Array]]:
    """The sampled mean, variance, G and NWGM of every layer, in cache-sized batches.

    The tuned version compares uniform numbers with ``keep`` and adds up powers, which is faster
    than PyTorch's own ``dropout`` and ``var_mean``.
    """
    weights = [torch.tensor(w) for w in net.weights.values()]
    biases = [torch.tensor(net.bias(h + 1)) for h in range(net.depth)]

    @torch.inference_mode()
    def call() -> list[Array]:
        torch.manual_seed(0)
        totals = [torch.zeros(4, len(b), dtype=torch.float64) for b in biases]
        for _ in range(samples // TORCH_BLOCK):
            o = torch.tensor(x).expand(TORCH_BLOCK, -1)
            for w, b, p, activation, total in zip(
                weights, biases, keep, net.activations, totals, strict=True
            ):
                if tuned:
                    s = torch.nn.functional.linear(o * (torch.rand(o.shape) < p), w, b)
                else:
                    s = torch.addmm(b, torch.nn.functional.dropout(o, 1 - p), w.T, alpha=p)
                o = s.softmax(-1) if activation.name == "softmax" else s.sigmoid()
                if tuned:
                    mean, square = o.mean(0), o.square().mean(0)
                else:
                    variance, mean = torch.var_mean(o, 0, correction=0)
                    square = variance + mean**2
                total += torch.stack([mean, square, o.log().mean(0), s.mean(0)])
        sums = [(total / (samples // TORCH_BLOCK)).numpy() for total in totals]
        return [_finish(a, b, c, c - s)[0] for a, b, c, s in sums]

    return call


def torch_epoch(
    net: dl.Network, x: Array, labels: Array, keep: list[float], rate: float, momentum: float
) -> Callable[[], float]:
    """One epoch of SGD with inverted dropout, in batches of 100. The call returns the mean loss."""
    layers: list[torch.nn.Module] = []
    for (h, _), w in net.weights.items():
        linear = torch.nn.Linear(*w.shape[::-1])
        linear.load_state_dict({"weight": torch.tensor(w), "bias": torch.tensor(net.bias(h))})
        layers += [torch.nn.Dropout(1 - keep[h - 1]), linear, torch.nn.Sigmoid()]
    model = torch.nn.Sequential(*layers[:-1])
    start = {name: value.clone() for name, value in model.state_dict().items()}
    inputs, targets = torch.tensor(x), torch.tensor(labels, dtype=torch.int64)

    def call() -> float:
        torch.manual_seed(0)
        model.load_state_dict(start)
        optimiser = torch.optim.SGD(model.parameters(), rate, momentum, fused=True)
        losses = []
        for rows in torch.randperm(len(inputs)).split(100):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(inputs[rows]), targets[rows])
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        return float(np.mean(losses))

    return call
