"""Integration against 120-digit sums over masks, enumeration and convolution on a lattice."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

import dropout_lab as dl
from dropout_lab.engine import contour, integration
from dropout_lab.losses import pose

STATISTICS = ("mean", "variance", "geometric_mean", "complement_mean", "nwgm")


def integrate_gradient(net, x, target, keep, gates="units", inverted=False):
    return integration.integrate_gradient(
        pose(net, x, target, keep, "cross_entropy", gates, inverted)
    )


def integrate(w, bias, keep):
    """The five statistics of one unit whose inputs are all 1."""
    net = dl.Network.chain([w], [bias])
    layer = dl.integrate_ensemble(net, np.ones(len(w)), keep=[keep])[1]
    return np.array([getattr(layer, name)[0] for name in STATISTICS])


def statistics(law):
    """The five statistics from pairs (probability, logit)."""
    with mpmath.workdps(120):
        total = mpmath.fsum(p for p, _ in law)

        def average(f):
            return mpmath.fdot((p, f(mpmath.mpf(z))) for p, z in law) / total

        side = 1 if average(mpmath.sigmoid) < 0.5 else -1
        low = average(lambda z: mpmath.sigmoid(side * z))
        variance = average(lambda z: (mpmath.sigmoid(side * z) - low) ** 2)
        g, g1 = (
            mpmath.exp(average(lambda z, s=s: -mpmath.log1p(mpmath.exp(s * z)))) for s in (-1, 1)
        )
        return np.array([average(mpmath.sigmoid), variance, g, g1, g / (g + g1)], float)


def law_of_masks(w, bias, keep):
    with mpmath.workdps(120):
        gates = [
            [(1 - mpmath.mpf(p), 0), (p, a)]
            for a, p in zip(w, np.resize(keep, len(w)), strict=True)
        ]
        return [
            (mpmath.fprod(p for p, _ in mask), mpmath.fsum([bias, *(a for _, a in mask)]))
            for mask in itertools.product(*gates)
        ]


def convolve(whole, keep):
    """The values and probabilities of sum_j d_j whole_j, adding one gate at a time."""
    lowest, probabilities = 0, np.ones(1)
    for k, p in zip(whole, keep, strict=True):
        stay, move = np.pad(probabilities, (0, abs(k))), np.pad(probabilities, (abs(k), 0))
        probabilities = (1 - p) * stay + p * move if k > 0 else p * stay + (1 - p) * move
        lowest += min(k, 0)
    return lowest + np.arange(probabilities.size), probabilities / math.fsum(probabilities)


def lattice_statistics(whole, spacing, bias, keep):
    values, probabilities = convolve(whole, keep)
    kept = probabilities > 1e-60
    return statistics(list(zip(probabilities[kept], bias + spacing * values[kept], strict=True)))


def test_the_worked_values():
    assert_allclose(integrate([4], 0, 0.5)[[0, 4]], [0.741, 0.881], atol=5e-4)
    assert_allclose(integrate([40, -40], 0, 0.5)[[0, 1, 4]], [0.5, 0.125, 0.5], atol=1e-14)
    assert_allclose(integrate([1000, -1000], 0, 0.5)[[0, 1, 4]], [0.5, 0.125, 0.5], atol=1e-13)


@pytest.mark.parametrize("seed", range(120))
def test_small_units_keep_absolute_and_relative_accuracy_at_every_scale(seed):
    rng = np.random.default_rng(seed)
    n, scale = rng.integers(1, 6), 10 ** rng.uniform(*[(-9, 3.4), (-1, 2)][seed % 2])
    w = scale * rng.normal(size=n) * (10 ** rng.uniform(-3, 0, n) if seed % 3 == 0 else 1)
    bias, keep = rng.normal() * rng.choice([0, 1, 30, 150, scale]), rng.random(n)
    if seed % 5 == 0:
        keep = np.abs(rng.integers(2, size=n) - 10 ** rng.uniform(-7, 0, n))
    found, expected = integrate(w, bias, keep), statistics(law_of_masks(w, bias, keep))
    assert_allclose(found, expected, atol=1e-12, rtol=0)
    assert_allclose(found, expected, atol=1e-290, rtol=1e-9)


@pytest.mark.parametrize("bias", [-3.0, -2.0, -1.0, 0.0])
def test_the_line_may_pass_through_a_pole(bias):
    """Steps of 2 and -2 with these biases put the least M at, or next to, a whole number."""
    w, keep = [2.0, -2.0, 2.0], 0.5
    assert_allclose(integrate(w, bias, keep), statistics(law_of_masks(w, bias, keep)), rtol=1e-13)


@pytest.mark.parametrize(
    ("n", "largest", "spacing", "mean"),
    [
        (784, 8, 1 / 32, 0.7),
        (784, 8, 1 / 32, -45.0),
        (784, 8, 1 / 32, 30.0),
        (784, 3, 4.0, -20.0),
        (784, 8, 2.0**-30, 1.0),
        (10_000, 2, 1 / 64, -1.3),
        (10_000, 1, 1.0, 25.0),
    ],
)
def test_wide_units_match_convolution(n, largest, spacing, mean):
    rng = np.random.default_rng(n)
    whole, keep = rng.integers(-largest, largest + 1, n), rng.uniform(0.05, 0.95, n)
    bias = round((mean - spacing * whole @ keep) * 64) / 64
    found = integrate(spacing * whole, bias, keep)
    expected = lattice_statistics(whole, spacing, bias, keep)
    assert_allclose(found, expected, atol=1e-12, rtol=0)
    assert_allclose(found, expected, rtol=1e-10)


@pytest.mark.parametrize(("spacing", "keep"), [(1 / 32, 0.8), (1.0, 0.5), (8.0, 0.3)])
def test_rounding_does_not_pile_up_over_equal_weights(spacing, keep):
    n = 10_000
    bias = 0.5 - round(spacing * n * keep)
    expected = lattice_statistics([1] * n, spacing, bias, [keep] * n)
    assert_allclose(integrate(np.full(n, spacing), bias, keep), expected, atol=1e-12, rtol=0)


@pytest.mark.parametrize("gates", ["units", "connections"])
@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("activation", ["sigmoid", dl.Logistic(3, 0.4), dl.Logistic(0.2, -2)])
def test_a_layer_matches_enumeration(gates, inverted, activation):
    rng = np.random.default_rng(1)
    net = dl.Network.chain([rng.normal(size=(2, 6)).astype(np.float32)], [[0.3, -2]], activation)
    x, target = rng.normal(size=(3, 6)) * (rng.random((3, 6)) < 0.8), rng.random((3, 2))
    options = {"keep": [[0.1, 0.5, 0.8, 1, 0.95, 0.3]], "gates": gates, "inverted": inverted}
    found, expected = (
        f(net, x, **options)[1] for f in (dl.integrate_ensemble, dl.enumerate_ensemble)
    )
    for name in (*STATISTICS, "sum_mean", "sum_variance", "lowest", "highest"):
        assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-12, rtol=0)
    assert_allclose(
        integrate_gradient(net, x, target, **options)[1, 0],
        dl.expected_gradient(net, x, target, loss="cross_entropy", **options)[1, 0],
        atol=1e-12,
        rtol=0,
    )


@pytest.mark.parametrize(
    ("x", "keep"), [([1, 2], 0), ([1, 2], 1), ([0, 0], 0.3), ([0, 2], [[0.3, 1]])]
)
def test_a_unit_with_nothing_random_is_the_deterministic_pass(x, keep):
    net = dl.Network.chain([[1.0, -2.0]], [0.5])
    layer, output = dl.integrate_ensemble(net, x, keep=keep)[1], dl.propagate(net, x, keep=keep)[1]
    assert_allclose([layer.mean, layer.geometric_mean, layer.nwgm], [output] * 3, rtol=1e-14)
    assert layer.variance == 0
    gradient = integrate_gradient(net, x, 1, keep=keep)[1, 0]
    assert_allclose(gradient[0], (output - 1) * np.ravel(keep) * x, rtol=1e-14)


@pytest.mark.parametrize(
    ("spacing", "mean", "keep"), [(1 / 16, 1, 0.8), (1 / 16, -30, 0.3), (2, 5, 0.5)]
)
def test_the_wide_gradient_matches_convolution_with_one_gate_held_open(spacing, mean, keep):
    rng = np.random.default_rng(2)
    whole, keeps = rng.integers(-4, 5, 784), np.full(784, keep)
    bias = round(mean - spacing * keep * whole.sum())
    net = dl.Network.chain([spacing * whole / 2], [bias])
    gradient = dl.expected_gradient(net, np.full(784, 2), 0, keep=keep, loss="cross_entropy")[1, 0]
    for k in (-4, 0, 3):
        j = np.flatnonzero(whole == k)[-1]
        values, probabilities = convolve(np.delete(whole, j), keeps[1:])
        given_open = probabilities @ np.exp(-np.logaddexp(0, -bias - spacing * (values + k)))
        assert gradient[0, j] == pytest.approx(2 * keep * given_open, rel=1e-12, abs=0)


def test_the_gradient_survives_a_factor_that_vanishes_at_a_node():
    """A fair gate's factor is 0 where t step = pi, and the gradient divides by that factor."""
    step, chance = 9.0, np.array([0.5])
    for _ in range(50):
        line = contour._contour(contour.GatedSum(-step / 2, np.array([step]), chance, 0, False))
        step = np.pi / line.heights[2]
    assert line.tilt == 0
    found = integrate_gradient(dl.Network.chain([[step]], [-step / 2]), [1], 0, keep=0.5)[1, 0]
    assert_allclose(found, 0.5 / (1 + math.exp(-step / 2)), rtol=1e-13)


def test_only_layer_1_is_offered():
    net = dl.Network.chain([np.ones((2, 3)), np.ones((1, 2))], activation=["sigmoid", "relu"])
    ensemble = dl.integrate_ensemble(net, [[1, 2, 3]], keep=[0.8, 0.5])
    assert ensemble[1].mean.shape == (1, 2)
    with pytest.raises(ValueError, match="layer 2"):
        ensemble[-1]


@pytest.mark.parametrize("activation", ["relu", "tanh", "softmax", "linear", "exp"])
def test_other_activations_are_refused(activation):
    with pytest.raises(ValueError, match=f"logistic.*{activation}.*sample_ensemble"):
        dl.integrate_ensemble(dl.Network.chain([[1, 2]], None, activation), [1, 1], keep=0.8)


@pytest.mark.parametrize("weight", [10_001, 1e200])
def test_very_large_weights_are_refused_unless_their_gate_cannot_matter(weight):
    net = dl.Network.chain([[[1, 1], [weight, 1]]])
    with pytest.raises(ValueError, match="too large.*unit 1 of layer 1 on row 1.*10,000"):
        dl.integrate_ensemble(net, [[0, 1], [1, 1]], keep=0.8)
    assert np.ptp(dl.integrate_ensemble(net, [0, 1], keep=0.8)[1].mean) == 0


def test_it_says_when_a_small_result_may_have_lost_its_digits():
    with pytest.warns(RuntimeWarning, match="unit 0 of layer 1.*significant digits"):
        found = integrate([200], -100, 1e-30)
    assert_allclose(found, statistics(law_of_masks([200.0], -100, 1e-30)), atol=1e-12, rtol=0)
