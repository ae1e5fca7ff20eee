"""Averages of logistic functions of a gated sum, by a contour integral.

The sum z = b + sum_j d_j a_j, with independent gates d_j, has the transform

    M(s) = E exp(s z) = exp(s b) prod_j (1 - p_j + p_j exp(s a_j)),

a product of n factors in place of a sum of 2^n terms. For 0 < Re s < 1, the functions sigmoid,
sigmoid^2 and softplus are each (1 / 2 pi i) times the integral of exp(s z) K(s) up a vertical line,
with K(s) = pi / sin(pi s) times 1, 1 - s and 1 / s. So their means are integrals of M(s) K(s).

The trapezoid rule, with nodes s = tilt + i (k + 1/2) 2 pi / period, errs in two ways. Each pole
of K near the line adds a known term, which is taken off, so the line may lie anywhere. The rest
is at most exp(-reach period) M(tilt +- reach) times a small constant, for any reach > 0;
Hoeffding's lemma bounds that M, and so gives a period that is long enough.

The line on the imaginary axis gives the familiar formula with the characteristic function, whose
error is absolute. Moving it to where M is least makes the terms as small as the answer, so that
a nearly silent unit keeps its digits.
"""

import math
from typing import NamedTuple

import numpy as np

from .._util.checks import Array
from ..activations import sigmoid

DECAY = 40.0  # Whatever is left out is smaller than the terms kept by exp(-DECAY).
HEIGHT = 14.0  # The kernels fall as exp(-pi t), so the line can end here.
BLOCK = 2**13  # Entries of a table of gates by nodes that are held at once.
NARROW = 1e-3  # A variance below this share of E O^2 is computed from centred terms.

# For pole 0, ones. Then the coefficients of exp(z), exp(2 z) and exp(3 z) in the three functions.
RESIDUES = np.array([[1, 1, -1, 1], [1, 0, 1, -2], [1, 1, -1 / 2, 1 / 3]])


class GatedSum(NamedTuple):
    """z = bias + sum_j d_j steps_j, where d_j is 1 with probability chance_j, in (0, 1/2].

    ``mirrored`` says that z is minus the sum that was asked for, which makes E z <= 0.
    """

    bias: float
    steps: Array
    chance: Array
    mean: float
    mirrored: bool

    def tilted(self, tilt: float) -> Array:
        """The chances of 1 and of 0 when every mask is reweighted by exp(tilt z)."""
        odds = np.log(self.chance) - np.log1p(-self.chance) + tilt * self.steps
        return sigmoid(np.array([odds, -odds]))

    def transform(self, real: Array) -> Array:
        """M at real points."""
        x = np.multiply.outer(real, self.steps)
        logs = np.log1p(self.chance * np.expm1(np.minimum(x, 700)))
        np.logaddexp(0, np.log(self.chance) + x, out=logs, where=x > 700)
        return np.exp(real * self.bias + logs.sum(-1))


class Contour(NamedTuple):
    """The nodes tilt + i heights, and the poles from 0 up that lie near enough to matter.

    ``weights`` multiply M at the nodes and then the poles: a row each for the three functions.
    """

    tilt: float
    heights: Array
    poles: Array
    weights: Array

    def integrate(self, values: Array) -> tuple[Array, Array]:
        """The three means, and the total size of the terms of each."""
        terms = self.weights * values
        return terms.real.sum(1), np.abs(terms).sum(1)


def averages(bias: float, steps: Array, keep: Array) -> tuple[float, ...]:
    """E O, Var O, E log O and E log(1 - O), for O = sigmoid(bias + sum_j d_j steps_j).

    A fifth number says how many times larger than one of these its terms were.
    """
    z, _ = _gated_sum(bias, steps, keep)
    mean, softplus = float(sigmoid(z.bias)), np.logaddexp(0, z.bias)
    variance, cancellation = 0.0, 1.0
    if z.steps.any():
        contour = _contour(z)
        values = np.append(_on_line(z, contour), z.transform(contour.poles))
        (mean, square, softplus), sizes = contour.integrate(values)
        variance, sizes[1] = square - mean**2, sizes[1] + 2 * mean * sizes[0]
        if variance < NARROW * square:
            centred, size = _centred_variance(z, contour)
            if size < sizes[1]:
                variance, sizes[1] = centred, size
        mean, variance, softplus = results = np.maximum([mean, variance, softplus], 0)
        # Subnormal numbers have lost their digits already.
        cancellation = max(sizes / np.maximum(results, np.finfo(float).smallest_normal))
    if z.mirrored:
        return 1 - mean, variance, -softplus, z.mean - softplus, cancellation
    return mean, variance, z.mean - softplus, -softplus, cancellation


def gated_errors(bias: float, steps: Array, keep: Array, target: float) -> Array:
    """E[d_j (sigmoid(z) - target)] for every gate j."""
    z, live = _gated_sum(bias, steps, keep)
    mean = float(sigmoid(z.bias))
    mean, with_event = _joint_means(z) if z.steps.any() else (mean, z.chance * mean)
    with_gate = keep * mean
    with_gate[live] = np.where(keep[live] > 0.5, mean - with_event, with_event)
    return keep * (1 - target) - with_gate if z.mirrored else with_gate - keep * target


def _gated_sum(bias: float, steps: Array, keep: Array) -> tuple[GatedSum, Array]:
    """Write the sum in terms of each gate's rarer outcome. Also return the gates that matter."""
    usual = keep > 0.5
    live = (steps != 0) & (keep > 0) & (keep < 1)
    bias = math.fsum([bias, *steps[usual & (steps != 0)].tolist()])
    steps, chance = np.where(usual, -steps, steps)[live], np.minimum(keep, 1 - keep)[live]
    mean = math.fsum([bias, *(chance * steps).tolist()])
    sign = -1 if mean > 0 else 1
    return GatedSum(sign * bias, sign * steps, chance, sign * mean, sign < 0), live


def _contour(z: GatedSum) -> Contour:
    """Put the line near the least M, where the tilted mean of z is 0, but not far past pole 2."""
    norm = float(np.linalg.norm(z.steps))
    reach = 1 / max(1, norm / math.sqrt(8 * DECAY))
    tilt, width = 0.0, 2 + reach
    while width * max(norm, 4) > 1:
        width /= 2
        if z.bias + z.tilted(tilt + width)[0] @ z.steps < 0:
            tilt += width
    if tilt + width > 2 + reach - width / 2 and z.bias + z.tilted(2 + reach)[0] @ z.steps < 0:
        tilt = 2 + reach
    # The last term covers the tilted mean that the bisection leaves.
    period = DECAY / reach + reach * norm**2 / 8 + norm / 4
    spacing = 2 * np.pi / period
    heights, poles = np.arange(spacing / 2, HEIGHT, spacing), np.arange(math.ceil(tilt + reach))
    s, whole = tilt + 1j * heights, round(tilt)
    kernel = (-1) ** whole * spacing / np.sin(np.pi * (s - whole))
    shares = sigmoid((tilt - poles) * period)
    shares[0] = sigmoid(-tilt * period) * (tilt < reach)
    at_poles = RESIDUES[:, poles] * shares
    at_poles[2, 0] *= period * (1 - shares[0]) + z.mean  # Softplus has a double pole at 0.
    weights = np.hstack([[kernel, kernel * (1 - s), kernel / s], at_poles])
    return Contour(tilt, heights, poles, weights)


def _log_factors(steps: Array, on: Array, off: Array, heights: Array) -> tuple[Array, Array]:
    """Minus the log modulus, and the phase, of off + on exp(i t step); nodes by gates."""
    tangent = np.tan(np.multiply.outer(heights / 2, steps))
    square, lean = tangent * tangent, on - off
    fall = np.log1p(4 * on * off * square / (1 + lean * lean * square)) / 2
    return fall, np.arctan2(2 * on * tangent, 1 - lean * square)


def _on_line(z: GatedSum, contour: Contour) -> Array:
    """M at the nodes.

    No factor has a modulus above 1, so a node that is negligible stays so, and is dropped: large
    weights need many nodes but do not keep them long. It must be negligible even without its
    smallest factor, which the gradient leaves out.
    """
    (on, off), t = z.tilted(contour.tilt), contour.heights
    alive, phase, (fall, steepest) = np.arange(t.size), t * z.bias, np.zeros((2, t.size))
    block = slice(0, 0)
    while block.stop < z.steps.size:
        alive = alive[fall[alive] - steepest[alive] < np.pi * (HEIGHT - t[alive])]
        block = slice(block.stop, block.stop + max(8, BLOCK // alive.size))
        falls, phases = _log_factors(z.steps[block], on[block], off[block], t[alive])
        fall[alive] += falls.sum(1)
        phase[alive] += phases.sum(1)
        steepest[alive] = np.maximum(steepest[alive], falls.max(1))
    values = np.zeros(t.size, complex)
    values[alive] = np.exp(1j * phase[alive] - fall[alive])
    return values * z.transform(np.array([contour.tilt]))


@np.errstate(all="ignore")  # An overflow gives a size that is not finite, so never the smaller.
def _centred_variance(z: GatedSum, contour: Contour) -> tuple[float, float]:
    """The variance and the size of its terms, from E f(z) - f(E z), whose transform is small."""
    s = np.append(contour.tilt + 1j * contour.heights, contour.poles)
    logs, gates = np.zeros(s.size, complex), max(1, BLOCK // s.size)
    for i in range(0, z.steps.size, gates):
        p, x = z.chance[i : i + gates], np.outer(s, z.steps[i : i + gates])
        u = (1 - p) * _exp_remainder(-p * x) + p * _exp_remainder((1 - p) * x)
        # NumPy's complex log1p loses the real part of a small argument.
        small = np.log1p(u.real * (2 + u.real) + u.imag**2) / 2
        modulus = np.where(np.abs(u) < 0.5, small, np.log(np.abs(1 + u)))
        logs += (modulus + 1j * np.angle(1 + u)).sum(1)
    (first, second, _), sizes = contour.integrate(np.exp(s * z.mean) * np.expm1(logs))
    centre = sigmoid(z.mean)
    return second - first * (2 * centre + first), sizes[1] + 2 * (centre + first) * sizes[0]


def _exp_remainder(x: Array) -> Array:
    """exp(x) - 1 - x, accurate near 0."""
    near = np.abs(x) < 0.1
    series = np.polyval([1 / math.factorial(k) for k in range(11, 1, -1)], x * near) * x * x
    return np.where(near, series, np.expm1(x) - x)


def _joint_means(z: GatedSum) -> tuple[float, Array]:
    """E sigmoid(z), and E[d_j sigmoid(z)], whose transform has on exp(s a_j) as its factor j."""
    tilt, heights, poles, weights = contour = _contour(z)
    terms = weights[0, : heights.size] * _on_line(z, contour)
    residues = weights[0, heights.size :].real * z.transform(poles)
    joint = residues @ np.array([z.tilted(pole)[0] for pole in poles])
    on, off = z.tilted(tilt)
    alive, rows = np.flatnonzero(terms), max(1, BLOCK // z.steps.size)
    for block in np.split(alive, range(rows, alive.size, rows)):
        fall, phase = _log_factors(z.steps, on, off, t := heights[block])
        joint += on * (terms[block] @ np.exp(fall + 1j * (np.outer(t, z.steps) - phase))).real
    return terms.sum().real + residues.sum(), joint
