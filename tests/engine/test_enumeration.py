"""Enumeration against mpmath, mask by mask."""

import itertools
import math
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from fractions import Fraction

import numpy as np
import oracles
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_equal

import dropout_lab as dl
from dropout_lab._util import threads
from dropout_lab.engine.enumeration import blocks, live_gates


def assert_matches_oracle(case, rtol=1e-12, atol=1e-14, digits=60):
    ensemble = dl.enumerate_ensemble(case.net, case.x, **case.options)
    for h, layer in oracles.statistics(case, digits).items():
        for name, expected in layer.items():
            # A signed mean may cancel to nothing. The other statistics are sums of one sign.
            signed = name in ("sum_mean", "lowest", "highest") or (
                name == "mean" and case.activations[h - 1] in ("linear", "tanh")
            )
            assert_allclose(
                getattr(ensemble[h], name),
                expected,
                rtol=rtol,
                atol=max(atol, 1e-13 * signed),
                err_msg=f"{name} of layer {h}",
            )


@pytest.mark.parametrize("seed", range(150))
def test_any_small_network(seed):
    assert_matches_oracle(oracles.random_case(seed))


@pytest.mark.parametrize("seed", range(60))
def test_tiny_variances_keep_their_digits(seed):
    """Only the input is gated, with weights so small that every output is nearly constant."""
    case = oracles.random_case(seed)
    weights = {edge: w * (1e-9 if edge[1] == 0 else 1) for edge, w in case.weights.items()}
    biases = {h: 0.3 + np.arange(n) for h, n in enumerate(case.net.sizes) if h}
    keep = [case.keep[0], *map(np.ones_like, case.keep[1:])]
    case = replace(case, weights=weights, biases=biases, keep=keep)
    assert_matches_oracle(case, rtol=1e-11, atol=1e-50, digits=90)


@pytest.mark.parametrize("bias", [-300, -40, -15, 15, 40, 300])
@pytest.mark.parametrize("scale", [1e-7, 1e-2, 3])
@pytest.mark.parametrize("name", ["sigmoid", "softmax", "tanh", "exp", "relu", (0.4, -0.9)])
def test_saturated_and_silent_units_keep_their_digits(name, scale, bias):
    w = scale * np.random.default_rng(0).normal(size=(2, 4))
    keep = [np.array([0.8, 0.3, 0.6, 0.5])]
    case = oracles.Case({(1, 0): w}, {1: np.array([bias, 0.5])}, [name], np.ones(4), keep)
    assert_matches_oracle(case, atol=1e-300, digits=600)


@pytest.mark.parametrize("seed", range(200, 260))
def test_the_short_cuts_of_large_tables_on_any_small_network(seed, monkeypatch):
    monkeypatch.setattr(blocks, "MANY", 1)
    case = oracles.random_case(seed, ["sigmoid", "softmax", (0.4, 1.7), (3.0, -0.6)])
    if seed % 2:
        case = replace(case, keep=[np.full(len(p), 0.7) for p in case.keep])
    assert_matches_oracle(case)


@pytest.mark.parametrize("bias", [-800, -680, 0, 300])
@pytest.mark.parametrize(("first", "rest"), [(1, 18), (250, -18), (1, 400), (250, -800)])
@pytest.mark.parametrize("name", ["sigmoid", "softmax", (1e-5, -0.9)])
def test_the_short_cuts_keep_the_digits_of_extreme_outputs(name, first, rest, bias, monkeypatch):
    """The two factors of an exponential may overflow and underflow where their product does not."""
    monkeypatch.setattr(blocks, "MANY", 1)
    w = np.array([[first, first, first, rest], [0.3, -1, 0.5, 1]])
    case = oracles.Case({(1, 0): w}, {1: np.array([bias, 0.5])}, [name], np.ones(4), [[0.7] * 4])
    found = dl.enumerate_ensemble(case.net, case.x, keep=0.7)[1]
    for statistic, expected in oracles.statistics(case, 900)[1].items():
        assert_allclose(getattr(found, statistic), expected, 1e-11, 1e-290, err_msg=statistic)


def test_a_tiny_variance_beside_a_huge_mean():
    net = dl.Network.chain([[1e-6, 2e-6]], [1e12], "linear")
    layer = dl.enumerate_ensemble(net, [1, 1], keep=0.8)[-1]
    assert_allclose([layer.variance, layer.sum_variance], 0.8e-12, rtol=1e-13)


def test_a_gate_that_almost_never_opens():
    case = oracles.Case({(1, 0): np.ones((1, 2))}, {}, ["sigmoid"], np.ones(2), [np.full(2, 1e-30)])
    assert_matches_oracle(case, atol=0)


@pytest.mark.parametrize("size", [40, 1000, 1e6])
def test_logs_are_not_taken_of_saturated_outputs(size):
    layer = dl.enumerate_ensemble(dl.Network.chain([[size, -size]]), [1, 1], keep=0.5)[-1]
    assert_allclose([layer.mean, layer.nwgm], 0.5, rtol=1e-9)


def test_a_linear_unit_against_exact_fractions():
    w, keep = [3, -7, 2, 11, 5], [Fraction(k, 8) for k in (1, 7, 3, 6, 5)]
    mean = square = Fraction(0)
    for mask in itertools.product([0, 1], repeat=5):
        chance = math.prod(p if bit else 1 - p for p, bit in zip(keep, mask, strict=True))
        total = sum(itertools.compress(w, mask))
        mean, square = mean + chance * total, square + chance * total**2
    net = dl.Network.chain([w], activation="linear")
    layer = dl.enumerate_ensemble(net, [1] * 5, keep=[keep])[-1]
    assert (layer.mean[0], layer.variance[0]) == (mean, square - mean**2)


def graph(sizes, activations, skips=(), scale=1.0):
    rng = np.random.default_rng(sizes)
    edges = [(h, h - 1) for h in range(1, len(sizes))] + list(skips)
    weights = {(h, j): scale * rng.normal(size=(sizes[h], sizes[j])) for h, j in edges}
    biases = {h: rng.normal(size=n) for h, n in enumerate(sizes) if h}
    return dl.Network(weights, biases, activations), rng.uniform(0.5, 1, sizes[0])


@pytest.mark.parametrize("equal_keeps", [True, False])
@pytest.mark.parametrize(
    ("sizes", "activations", "skips", "scale", "gates"),
    [
        ((18, 1), "sigmoid", (), 1, "units"),
        ((17, 2), "sigmoid", (), 15, "units"),
        ((17, 1), "sigmoid", (), 300, "units"),
        ((17, 3), "sigmoid", (), 1e-4, "units"),
        ((12, 130), dl.Logistic(0.3, -1.5), (), 1, "units"),
        ((6, 5, 7, 1), dl.Logistic(2, 0.7), (), 1, "units"),
        ((5, 4, 8, 2), "sigmoid", (), 100, "units"),
        ((13, 2, 2, 2), "sigmoid", ((2, 0), (3, 1), (3, 0)), 1, "units"),
        ((8, 9, 4), ["tanh", "softmax"], (), 1, "units"),
        ((8, 9, 1), ["relu", "exp"], (), 0.3, "units"),
        ((3, 3, 3), "sigmoid", (), 1, "connections"),
    ],
)
def test_many_blocks_agree_with_a_matrix_of_masks(
    sizes, activations, skips, scale, gates, equal_keeps
):
    """Large ensembles take short cuts. The list of subnetworks takes none."""
    net, x = graph(sizes, activations, skips, scale)
    keep = 0.7 if equal_keeps else [np.linspace(0.2, 0.9, n) for n in sizes[:-1]]
    ensemble = dl.enumerate_ensemble(net, x, keep=keep, gates=gates)
    listed = ensemble.subnetworks
    p = listed.probabilities
    for h, activation in enumerate(net.activations, 1):
        layer, o, s = ensemble[h], listed.outputs[h], listed.sums[h]
        assert_allclose(layer.mean, p @ o, rtol=1e-10)
        assert_allclose(layer.variance, p @ (o - p @ o) ** 2, rtol=1e-9, atol=1e-20)
        assert_allclose(layer.sum_mean, p @ s, rtol=1e-9)
        assert_allclose(layer.sum_variance, p @ (s - p @ s) ** 2, rtol=1e-9)
        assert_allclose([layer.lowest, layer.highest], [o.min(0), o.max(0)], rtol=1e-10)
        if activation.name == "sigmoid":
            z = activation.gain * s - math.log(activation.c)
            logs = [-np.logaddexp(0, -z), -np.logaddexp(0, z)]
        elif activation.name == "softmax":
            logs = [np.log(o), np.log1p(-o)]
        else:
            continue
        expected = [p @ log for log in logs]
        assert_allclose([layer.mean_log, layer.mean_log_complement], expected, 1e-10, 1e-12)


@pytest.mark.parametrize("seed", range(40))
def test_a_batch_is_its_rows(seed):
    case = oracles.random_case(seed)
    rows = np.array([case.x, 0 * case.x, 1e-9 * case.x, case.x[::-1]])
    batch = dl.enumerate_ensemble(case.net, rows, **case.options)
    for r, row in enumerate(rows):
        for h, layer in oracles.statistics(replace(case, x=row)).items():
            for name, expected in layer.items():
                assert_allclose(getattr(batch[h], name)[r], expected, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize(("sizes", "count"), [((7, 6, 1), 9), ((40, 2), 3)])
def test_a_batch_that_is_split(sizes, count):
    net, _ = graph(sizes, "sigmoid")
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(count, sizes[0])) * (rng.random((count, sizes[0])) < 10 / sizes[0])
    batch = dl.enumerate_ensemble(net, rows, keep=0.7)[-1]
    for r, row in enumerate(rows):
        single = dl.enumerate_ensemble(net, row, keep=0.7)[-1]
        for name in "mean", "variance", "nwgm", "sum_variance", "lowest":
            assert_allclose(getattr(batch, name)[r], getattr(single, name), rtol=1e-12)


@pytest.mark.parametrize("idle", ["x", "w", "keep 0", "keep 1"])
def test_gates_that_cannot_matter_do_not_count(idle):
    arrays = {"x": np.ones(500), "w": np.ones(500), "keep": np.full(500, 0.8)}
    arrays[idle.split()[0]][3:] = idle == "keep 1"
    net = dl.Network.chain([arrays["w"]], activation="linear")
    ensemble = dl.enumerate_ensemble(net, arrays["x"], keep=[arrays["keep"]])
    assert ensemble.masks == 8
    assert_allclose(ensemble[-1].mean, 2.4 + 497 * (idle == "keep 1"))


def test_the_gates_of_dead_relus_do_not_count():
    biases = np.where(np.arange(100) < 2, 0, -5)
    net = dl.Network.chain([np.ones((100, 3)), np.ones(100)], [biases, 0], ["relu", "linear"])
    ensemble = dl.enumerate_ensemble(net, [1, 1, 1], keep=0.8)
    assert ensemble.masks == 2**5
    assert_allclose(ensemble[-1].mean, 2 * 0.8 * 2.4)


@pytest.mark.parametrize("inputs", [33, 784, 20_000])
def test_too_many_masks_are_refused(inputs):
    with pytest.raises(ValueError, match=rf"2\^{inputs}.*sample_ensemble"):
        dl.enumerate_ensemble(dl.Network.chain([np.ones(inputs)]), np.ones(inputs), keep=0.8)


def test_memory_is_bounded():
    """A table of these 2^26 outputs would take 537 MB."""
    net, x = graph((26, 1), "sigmoid")
    assert oracles.peak_memory(lambda: dl.enumerate_ensemble(net, x, keep=0.8)) < 100e6


def test_outputs_that_overflow_are_refused():
    with pytest.raises(ValueError, match="layer 1 overflow"):
        dl.enumerate_ensemble(dl.Network.chain([[1000.0]], activation="exp"), 1, keep=0.8)


@pytest.mark.parametrize("keep", [0.8, 1])
@pytest.mark.parametrize(("hidden", "size"), [("exp", 1000), ("relu", 1e300)])
def test_an_overflow_in_a_hidden_layer_is_refused_by_the_call(hidden, size, keep):
    net = dl.Network.chain([[size], [1]], activation=[hidden, "sigmoid"])
    with pytest.raises(ValueError, match="overflow"):
        dl.enumerate_ensemble(net, size, keep=keep)


def test_what_is_read_later_does_not_depend_on_what_was_done_since():
    net, x = graph((5, 4, 3, 2), "sigmoid")
    first, second = (dl.enumerate_ensemble(net, x, keep=0.7) for _ in range(2))
    names = ["mean", "variance", "sum_mean", "nwgm", "lowest", "sum_variance"]
    expected = {(h, name): getattr(first[h], name) for h in (1, 2) for name in names}
    x[:] = second[0].mean[:] = 0
    assert_equal({key: getattr(second[key[0]], key[1]) for key in reversed(expected)}, expected)


def test_a_layer_is_visited_once_for_all_its_usual_statistics(monkeypatch):
    layer = dl.enumerate_ensemble(*graph((5, 4, 1), ["relu", "sigmoid"]), keep=0.7)[1]
    assert layer.mean_log is None
    monkeypatch.setattr("dropout_lab.engine.enumeration.tree.visit", None)
    assert "variance" in str(layer)
    assert not layer.standard_error().any()


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGINT to one process")
def test_a_long_run_shows_a_bar_and_stops_on_ctrl_c():
    code = (
        "import signal, numpy as np, dropout_lab as dl\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "dl.enumerate_ensemble(dl.Network.chain([np.eye(32) + 0.1]), np.ones(32), keep=0.8)"
    )
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as run:
        try:
            assert b"Enumerating" in run.stderr.read(20)
            run.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in run.communicate(timeout=60)[1]
        finally:
            run.kill()


@pytest.mark.parametrize("seed", range(150, 200))
def test_the_size_of_a_block_does_not_matter(seed, monkeypatch):
    monkeypatch.setattr("dropout_lab.engine.enumeration.tree.BLOCK", [1, 7, 24][seed % 3])
    assert_matches_oracle(oracles.random_case(seed))


NAMES = {"E": "mean", "V": "variance", "G": "geometric_mean", "N": "nwgm"}


@pytest.mark.parametrize("seed", range(60))
def test_the_plain_enumeration_matches_the_oracle(seed):
    case = oracles.random_case(seed)
    plain = dl.plain_ensemble(case.net, case.x, **case.options)
    for h, layer in oracles.statistics(case).items():
        for symbol, value in plain[h].items():
            assert_allclose(value, layer[NAMES[symbol]], rtol=1e-7, atol=1e-13)


@pytest.mark.parametrize("block", [2**6, 2**15, 2**20])
@pytest.mark.parametrize("last", ["sigmoid", "softmax"])
def test_the_engine_matches_the_plain_enumeration(block, last, monkeypatch):
    monkeypatch.setattr("dropout_lab.engine.enumeration.tree.BLOCK", block)
    monkeypatch.setattr(live_gates, "UNITS_AT_ONCE", 40)
    sizes = (3, 4, 3) if block < 100 else (3, 9, 3)
    net, x = graph(sizes, ["sigmoid", last], [(2, 0)])
    x = x * np.random.default_rng(0).integers(-1, 3, (4, 3))
    fast, plain = dl.enumerate_ensemble(net, x, keep=0.7), dl.plain_ensemble(net, x, keep=0.7)
    for h in 1, 2:
        for symbol, name in NAMES.items():
            assert_allclose(getattr(fast[h], name), plain[h][symbol], rtol=1e-11, atol=1e-25)


def test_any_number_of_cores_gives_the_same_bits(monkeypatch):
    net, x = graph((9, 7, 6, 1), "sigmoid")

    def results(cores):
        monkeypatch.setattr(threads, "cores", lambda: cores)
        with threadpoolctl.threadpool_limits(min(cores, 2)):
            layer = dl.enumerate_ensemble(net, x, keep=0.7)[-1]
            gradient = dl.expected_gradient(net, x, 0.3, keep=[0.7, 0.6, 1])
            return layer.mean, layer.variance, layer.nwgm, layer.lowest, gradient

    for cores in 2, 5:
        assert_equal(results(cores), results(1))


def test_tasks_run_at_once_and_the_matrix_library_gets_its_threads_back(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 3)
    together, before = threading.Barrier(3, timeout=30), threadpoolctl.threadpool_info()
    with threads.threaded_map(True) as each:
        assert list(each(lambda n: (together.wait(), n)[1], range(9))) == list(range(9))
    assert threadpoolctl.threadpool_info() == before


def test_a_task_that_fails_leaves_the_threads_fit_for_the_next(monkeypatch):
    monkeypatch.setattr(threads, "cores", lambda: 2)
    for bad in range(12):
        with pytest.raises(ZeroDivisionError), threads.threaded_map(True) as each:
            list(each(lambda n: 1 / n, range(-bad, 12)))
        with threads.threaded_map(True) as each:
            assert list(each(abs, range(-50, 0))) == list(range(50, 0, -1))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a fork is not safe")
def test_a_forked_process_has_threads_of_its_own():
    code = (
        "import os, threading\n"
        "from dropout_lab._util import threads\n"
        "threads.cores = lambda: 2\n"
        "def meet():\n"
        "    both = threading.Barrier(2, timeout=30)\n"
        "    with threads.threaded_map(True) as each:\n"
        "        list(each(lambda _: both.wait(), range(2)))\n"
        "meet()\n"
        "if os.fork():\n"
        "    assert os.wait()[1] == 0\n"
        "meet()\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=100)


def test_the_settings_of_numpy_are_left_as_they_were():
    before = np.getbufsize(), np.geterr()
    dl.enumerate_ensemble(*graph((21, 1), "sigmoid"), keep=0.7)
    assert (np.getbufsize(), np.geterr()) == before


def test_a_web_page_needs_no_thread_and_no_other_library(monkeypatch):
    net, x = graph((22, 1), "sigmoid")
    expected = dl.integrate_ensemble(net, x, keep=0.7)[1].mean
    monkeypatch.setattr(sys, "platform", "emscripten")
    monkeypatch.setattr("dropout_lab._util.progress.WAIT", 0)
    monkeypatch.setattr(threading.Thread, "start", None)
    monkeypatch.setattr(threads, "_matrix_libraries", None)
    monkeypatch.setitem(sys.modules, "tqdm", None)
    assert_allclose(dl.enumerate_ensemble(net, x, keep=0.7)[1].mean, expected, rtol=1e-11)


@pytest.mark.parametrize("gates", ["units", "connections"])
@pytest.mark.parametrize(
    "function", [dl.enumerate_ensemble, dl.expected_loss, dl.expected_gradient]
)
def test_a_large_batch_is_refused_before_any_work(function, gates):
    net, x = dl.random_network([784, 1000, 1], ["relu", "sigmoid"]), np.ones((10_000, 784))
    arguments = (net, x) if function is dl.enumerate_ensemble else (net, x, x[:, 0])

    def refused():
        with pytest.raises(ValueError, match="gates that can matter"):
            function(*arguments, keep=0.8, gates=gates)

    assert oracles.peak_memory(refused) < 5 * x.nbytes


def test_a_batch_is_refused_for_its_last_row_before_its_first_is_visited(monkeypatch):
    monkeypatch.setattr("dropout_lab.engine.enumeration.tree.visit", None)
    x = np.ones((30_000, 40))
    x[:-1, 30:] = 0
    with pytest.raises(ValueError, match="40 gates"):
        dl.enumerate_ensemble(dl.Network.chain([np.ones(40)]), x, keep=0.8)


def test_a_list_of_subnetworks_that_would_not_fit_is_refused():
    with pytest.raises(ValueError, match="fewer rows"):
        dl.plain_ensemble(dl.Network.chain([np.ones(20)]), np.ones((1000, 20)), keep=0.8)


@pytest.mark.parametrize("n", [0, 1, 4])
def test_all_masks_and_their_probabilities(n):
    masks, keep = dl.all_masks(n), np.linspace(0.1, 0.8, n)
    assert masks.tolist() == [list(mask) for mask in itertools.product([0, 1], repeat=n)]
    expected = [math.prod(p if d else 1 - p for d, p in zip(m, keep, strict=True)) for m in masks]
    assert_allclose(dl.mask_probabilities(masks, keep), expected)
    assert dl.mask_probabilities([1, 0, 1], 0.8) == pytest.approx(0.128)
