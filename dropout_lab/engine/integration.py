"""Exact ensembles of the first layer, for any number of inputs."""

import warnings
from collections.abc import Iterator
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from .._util.arguments import check_inputs
from .._util.checks import Array
from .._util.progress import progress
from ..activations import Logistic
from ..gates import Dropout, check_dropout
from ..losses import Problem
from ..network import Edge, Keep, Network
from .contour import averages, gated_errors
from .results import Ensemble, assemble

MAX_NORM = 10_000  # The nodes of the integral number about ten times the norm.
MAX_CANCELLATION = 1e7  # Terms this much larger than their sum leave it eight digits.


def integrate_ensemble(
    net: Network, x: ArrayLike, *, keep: Keep, gates: str = "units", inverted: bool = False
) -> Ensemble:
    """Average the logistic units of layer 1 over all 2^n masks, in time linear in n.

    A first-layer sum has independent terms, so its characteristic function is a product of n
    factors, and each statistic is one integral of that product. The mean, variance, G, G' and
    NWGM are right to 1e-12, once each product ``keep w_j x_j`` has been rounded to float64.
    Both kinds of ``gates`` give each unit the same statistics.

    Small results, such as the mean of a nearly silent unit or the variance that tiny weights
    give, keep their significant digits too. A ``RuntimeWarning`` names a unit that may have fewer
    than eight, which takes a keep probability very near 0 or 1 on a large weight.

    Returns
    -------
    Ensemble
        With layers 0 and 1 only: the sums of later layers have dependent terms.

    Raises
    ------
    ValueError
        If layer 1 is not logistic, or if for some unit the gated terms ``gain w_j x_j`` have a
        Euclidean norm above 10,000.
    """
    inputs, dropout = check_inputs(net, x), check_dropout(net, keep, gates, inverted)
    logistic, instead = net.activations[0], "use enumerate_ensemble or sample_ensemble"
    if not isinstance(logistic, Logistic):
        fault = f"net must have logistic units in layer 1 to be integrated, got {logistic.name!r}"
        raise ValueError(f"{fault}; {instead}")
    if not (spreads := _spreads(net, logistic, inputs, dropout)).max() <= MAX_NORM:
        raise ValueError(
            f"net's weights times x are too large to integrate: their norm is {spreads.max():.6g} "
            f"for {_name(spreads)}, and the limit is {MAX_NORM:,}; {instead}"
        )
    p, values = dropout.keeps[0], inputs * dropout.kept_value(0)
    units = [averages(bias, steps, p) for *_, bias, steps in _units(net, logistic, values)]
    *statistics, cancellation = np.transpose(units).reshape(5, *values.shape[:-1], -1)
    if cancellation.max() > MAX_CANCELLATION:
        warnings.warn(
            f"{_name(cancellation)} is right to 1e-12, but its smallest statistics may have "
            "fewer than eight significant digits; enumerate_ensemble keeps them all",
            RuntimeWarning,
            stacklevel=2,
        )
    w, b = net.weights[1, 0], net.bias(1)
    names = "mean", "variance", "mean_log", "mean_log_complement"
    fields = dict(zip(names, statistics, strict=True), sum_mean=b + (p * values) @ w.T)
    fields["sum_variance"] = _norms(w, values * np.sqrt(p * (1 - p))) ** 2
    # A sum is extreme when every random gate passes the terms of one sign alone.
    fixed, terms = b + (values * (p == 1)) @ w.T, values * (p % 1 > 0)
    up, down, rise, fall = terms.clip(0), terms.clip(None, 0), w.clip(0), w.clip(None, 0)
    sums = [fixed + up @ fall.T + down @ rise.T, fixed + up @ rise.T + down @ fall.T]
    fields["lowest"], fields["highest"] = np.sort(logistic(sums), 0)
    return Ensemble("integration", net.depth, assemble(net, inputs, 1, lambda *_: fields))


def integrate_gradient(problem: Problem) -> dict[Edge, Array]:
    """The exact expected cross-entropy gradient of one layer, on rows that can be integrated.

    It is ``gain x_j E[d_j (O - target)]``. The mean is the integral for E O with gate j held open.
    """
    net, x, targets, dropout, _ = problem
    logistic, values = cast(Logistic, net.activations[0]), x * dropout.kept_value(0)
    gradient = np.zeros(net.weights[1, 0].shape)
    for row, unit, bias, steps in _units(net, logistic, values):
        errors = gated_errors(bias, steps, dropout.keeps[0], targets[row, unit])
        gradient[unit] += values[row] * errors
    return {(1, 0): logistic.gain * gradient / len(values)}


def can_integrate(net: Network, inputs: Array, dropout: Dropout) -> Array:
    """For each row, whether :func:`integrate_ensemble` accepts it."""
    if not isinstance(first := net.activations[0], Logistic):
        return np.zeros(len(inputs), bool)
    return _spreads(net, first, inputs, dropout).max(1) <= MAX_NORM


def _spreads(net: Network, logistic: Logistic, inputs: Array, dropout: Dropout) -> Array:
    """The norm of those terms of each logit whose gates are random."""
    scale = logistic.gain * dropout.kept_value(0) * (dropout.keeps[0] % 1 > 0)
    return _norms(net.weights[1, 0], np.atleast_2d(inputs) * scale)


@np.errstate(over="ignore")
def _norms(weights: Array, values: Array) -> Array:
    """The norm of weights times values, for each row of values and each unit."""
    scale = np.abs(weights, dtype=np.float64).max(0)  # so that no weight's square overflows
    squares = np.minimum((values * scale) ** 2, np.finfo(float).max)
    return np.sqrt(squares @ (weights / np.where(scale, scale, 1)).T ** 2)


def _units(
    net: Network, logistic: Logistic, values: Array
) -> Iterator[tuple[int, int, float, Array]]:
    """Yield each row and unit, with the constant and the gated terms of the unit's logit."""
    weights, values = logistic.gain * net.weights[1, 0].astype(float), np.atleast_2d(values)
    biases = logistic.logit(net.bias(1).astype(float))
    with progress(len(values) * len(weights), "Integrating", " units") as bar:
        for row, unit in np.ndindex(len(values), len(weights)):
            yield row, unit, float(biases[unit]), weights[unit] * values[row]
            bar.update(1)


def _name(scores: Array) -> str:
    """Name the unit with the highest score."""
    (row, unit), batch = divmod(scores.argmax(), scores.shape[-1]), scores.size > scores.shape[-1]
    return f"unit {unit} of layer 1" + (f" on row {row} of x" if batch else "")
