"""Train a network by minibatch gradient descent, with dropout or with its matched control."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._util.arguments import check_examples, check_inputs, check_labels, check_network, check_steps
from .._util.checks import Array, amount, flag, generator, real_array, whole_number
from .._util.progress import progress
from ..gates import check_dropout
from ..losses import Problem, loss_slope, loss_value
from ..network import Activations, Keep, Network
from ..passes import backpropagate, propagate, run
from .random_masks import draw_masks


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The result of :func:`train`.

    Attributes
    ----------
    net
        The trained network. Use it with the ``keep`` and ``inverted`` that it was trained with.
    losses
        The mean loss of each step's batch, under that step's masks and before its update.
    history
        ``{step: measure(network after that many steps)}``, for the steps in ``at``.
    velocity
        The last update of all parameters. Pass it to :func:`train` to carry the momentum on.
    """

    net: Network
    losses: Array
    history: dict[int, Any]
    velocity: Array

    def __repr__(self) -> str:
        return f"Run({self.losses.size} steps of {self.net!r})"


def random_network(
    sizes: Sequence[int], activation: Activations = "sigmoid", *, scale: float = 1.0, seed: Any = 0
) -> Network:
    """Return a float32 chain of layers, with zero biases and Gaussian weights.

    The weights from m units into n have standard deviation ``scale * sqrt(2 / (m + n))``, which
    for ``scale=1`` is the choice of Glorot and Bengio. ``sizes`` lists the layers, input first.
    """
    if np.ndim(sizes) != 1 or len(sizes) < 2:
        raise ValueError(f"sizes must list at least two layers, the input first, got {sizes!r}")
    sizes = [whole_number(size, "each of sizes", 1) for size in sizes]
    scale, rng = amount(scale, "scale"), generator(seed)
    weights = [rng.normal(0, scale * math.sqrt(2 / (m + n)), (n, m)) for m, n in pairwise(sizes)]
    return Network.chain([w.astype(np.float32) for w in weights], [0] * len(weights), activation)


def train(
    net: Network,
    x: ArrayLike,
    target: ArrayLike,
    *,
    keep: Keep,
    epochs: int,
    rate: float | Callable[[int], float],
    momentum: float = 0.0,
    weight_decay: float = 0.0,
    batch: int = 100,
    loss: str = "cross_entropy",
    noise: bool = True,
    inverted: bool = False,
    seed: Any = 0,
    at: Iterable[int] = (),
    measure: Callable[[Network], Any] = lambda net: net,
    velocity: ArrayLike | None = None,
) -> Run:
    """Train a copy of ``net`` with one gate a unit, drawn afresh for every example at every step.

    With g the batch mean of the masked network's gradient, a step is::

        velocity = momentum * velocity - rate * (g + weight_decay * w)
        w = w + velocity

    Biases do not decay, and a layer that has none gets none. The arithmetic is in ``net.dtype``.

    Parameters
    ----------
    x, target
        One row an example. ``target`` may also be one class label an example.
    epochs, batch
        An epoch visits the examples in a fresh order, in ``ceil(rows / batch)`` steps.
    rate
        The learning rate, or a function that gives it for step 0, 1, 2...
    loss
        ``"cross_entropy"``, for a logistic or softmax output, or ``"squared"``.
    noise
        False trains the matched control: each gate is replaced by its mean. With the same
        ``seed`` it sees the same batches, so only the noise differs.
    at, measure
        ``measure(network)`` is called after each number of steps in ``at``, where 0 is the start,
        and stored in ``Run.history``. By default the network itself is stored.
    velocity
        ``Run.velocity`` of the run that this one continues.
    """
    x = np.atleast_2d(check_inputs(net, x, check_network(net).dtype))
    targets = check_examples(net, x, target, loss)
    dropout = check_dropout(net, keep, "units", inverted)
    epochs, batch = whole_number(epochs, "epochs", 0), whole_number(batch, "batch", 1)
    momentum, decay = amount(momentum, "momentum", below=1), amount(weight_decay, "weight_decay")
    losses = np.empty(epochs * math.ceil(len(x) / batch))
    stops = check_steps(at, len(losses))
    if not callable(measure):
        raise TypeError(f"measure must be a function of a network, got {measure!r}")
    if isinstance(seed, np.random.RandomState):
        raise TypeError("seed must be an integer, a Generator or None: a RandomState cannot spawn")
    order_rng, mask_rng = generator(seed).spawn(2)
    rng = mask_rng if flag(noise, "noise") else None

    # A matrix is held as (from, to), so that the weights of a pixel lie together.
    values = {key: w.T.copy() for key, w in [*net.weights.items(), *net.biases.items()]}
    *cuts, size = np.cumsum([w.size for w in values.values()])
    velocity = real_array(np.zeros(size) if velocity is None else velocity, "velocity", net.dtype)
    if velocity.shape != (size,):
        raise ValueError("velocity must come from a Run of a network of the same shape")
    velocities = dict(zip(values, np.split(velocity, cuts), strict=True))

    history = {0: measure(net)} if 0 in stops else {}
    orders = (order_rng.permutation(len(x)) for _ in range(epochs))
    batches = (order[i : i + batch] for order in orders for i in range(0, len(x), batch))
    with progress(len(losses), "Training", "step") as bar:
        for step, rows in enumerate(batches):
            pace = amount(rate(step) if callable(rate) else rate, "rate")
            problem = Problem(net, x[rows], targets(rows), dropout, loss)
            with np.errstate(all="ignore"):
                losses[step], moves = _batch_gradient(problem, values, rng, pace)
                for key, (where, move) in moves.items():
                    w, v = values[key], velocities[key].reshape(values[key].shape)
                    v *= momentum
                    if decay and key in net.weights:
                        v -= pace * decay * w
                    v[where] -= move
                    w += v
            if not math.isfinite(losses[step]):
                raise ValueError(f"rate is too large: the loss overflowed at step {step}")
            if step + 1 in stops:
                history[step + 1] = measure(_network(net, values))
            bar.update()
    return Run(_network(net, values), losses, history, velocity)


def error_rate(
    net: Network, x: ArrayLike, labels: ArrayLike, *, keep: Keep, inverted: bool = False
) -> float:
    """The share of examples that the one pass puts in the wrong class.

    The prediction is the largest output. A single output must be logistic, and predicts class 1
    when it is above 1/2.
    """
    outputs = np.atleast_2d(propagate(net, x, keep=keep, inverted=inverted)[-1])
    rows, units = outputs.shape
    if units == 1 and net.activations[-1].name != "sigmoid":
        raise ValueError(
            f"net has one {net.activations[-1].name} output, which names no class: its threshold "
            "could be 0 or 1/2. Compare propagate(net, x, keep=keep)[-1] with your own threshold"
        )
    predicted = outputs.argmax(1) if units > 1 else outputs[:, 0] > 0.5
    return float(np.mean(predicted != check_labels(labels, "labels", rows, max(units, 2))))


def _batch_gradient(problem: Problem, values: Any, rng: Any, rate: float) -> tuple[float, Any]:
    """The mean loss under fresh masks, and ``{key: (rows of values[key], rate * their gradient)}``.

    With no ``rng``, each gate is its mean. A pixel that is blank in the whole batch is left out.
    """
    net, x, target, dropout, loss = problem
    used: list[Any] = [np.flatnonzero(x.any(0))] + [slice(None)] * net.depth
    masks = {j: mean[used[j]].astype(x.dtype) for j, mean in dropout.mean_masks().items()}
    for j, p in enumerate(dropout.keeps):
        if rng is not None and (p < 1).any():
            masks[j] = draw_masks(rng, p[used[j]], (len(x), len(masks[j]))).astype(x.dtype)
            if dropout.inverted:
                masks[j] *= (1 / p[used[j]]).astype(x.dtype)
    weights = {(h, j): values[h, j][used[j]].T for h, j in net.weights}
    net, last = copy(net), net.activations[-1]
    vars(net).update(weights=weights, biases={h: values[h] for h in net.biases})
    sums, outputs = run(net, x.take(used[0], 1), masks)
    slope = loss_slope(loss, last, sums[-1], target, careful=False) * (rate / len(x))
    gradients, deltas, _ = backpropagate(net, [None] * len(sums), outputs, masks, slope)
    moves: dict[Any, Any] = {h: (..., deltas[h].sum(0)) for h in net.biases}
    moves |= {(h, j): (used[j], gradient.T) for (h, j), gradient in gradients.items()}
    return float(loss_value(loss, last, sums[-1], target).sum()) / len(x), moves


def _network(like: Network, values: Any) -> Network:
    if not all(np.isfinite(w).all() for w in values.values()):
        raise ValueError("rate is too large: the weights overflowed")
    weights = {edge: values[edge].T for edge in like.weights}
    return Network(weights, {h: values[h] for h in like.biases}, like.activations)
