"""Does one pass speak for the crowd, in any PyTorch model? PyTorch is imported only when used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.checks import Array, flag, generator, one_of, whole_number
from .._util.progress import progress
from ..activations import Logistic, Softmax, log_softmax
from ..auditing import compare_predictions
from ..engine.random_masks import draw_blocks, whole_blocks
from ..engine.tally import standard_error
from ..means import log_outputs
from .torch_report import Site, SiteAudits, TorchAudit

if TYPE_CHECKING:
    from .torch_gates import Subject

OUTPUTS = ("logits", "binary_logits", "probabilities", "values")


def audit_torch(
    model: Any,
    inputs: Any,
    outputs: str,
    *,
    samples: int = 1000,
    seed: Any = 0,
    select: Callable[[Any], Any] | None = None,
    class_axis: int | None = None,
) -> TorchAudit:
    """Compare ``model.eval()`` with the ensemble that ``model.train()`` draws from.

    Every gate is on, wherever it is drawn, and BatchNorm is frozen. The masks are balanced, and
    ``samples`` is rounded up to whole blocks. The model and PyTorch's random state are left as they
    were. In a notebook the report shows a table and a plot; elsewhere, ``print`` it.

    Parameters
    ----------
    inputs
        A tensor, a tuple of arguments, or a mapping of keyword arguments such as a tokenizer gives.
    outputs
        What the model returns. ``"logits"``: scores or log-probabilities of rival classes.
        ``"binary_logits"``: a score for each yes-or-no label. ``"probabilities"``: of rival classes
        if they sum to 1, and otherwise of labels. These three are reported as probabilities.
        ``"values"``: any other numbers, which predict no class.
    select
        Takes the tensor to audit out of the model's result, and keeps its batch axis. By default:
        its ``logits``, or else its first tensor of floats.
    class_axis
        The axis of rival classes: the last by default. Logits with over three axes must name it.

    Raises
    ------
    ValueError
        If the model has no gates, is random in ``eval()``, or its numbers contradict ``outputs``.
    """
    one_of(outputs, "outputs", OUTPUTS)
    samples, entropy = whole_number(samples, "samples", 2), int(generator(seed).integers(2**63))
    from .torch_gates import Subject, borrowed, close

    def by_site(kinds: bool, samples: int) -> SiteAudits:
        samples = whole_number(samples, "samples", 2)
        with borrowed(model, entropy):
            subject = Subject(model, inputs, select)
            if not close(subject.one_pass, one_pass):
                raise ValueError("the model or inputs have changed since the audit: run it again")
            groups = _groups(subject, flag(kinds, "kinds"))
            return SiteAudits(zip(groups, audit(subject, [*groups.values()], samples), strict=True))

    def audit(subject: Subject, groups: list[list[Site]], samples: int) -> list[TorchAudit]:
        rng = generator(entropy)
        with progress(len(groups) * whole_blocks(samples, True)[0], "Sampling", " masks") as bar:
            return [_sample(subject, reading, on, samples, rng, bar, by_site) for on in groups]

    with borrowed(model, entropy):
        subject = Subject(model, inputs, select)
        one_pass, reading = subject.one_pass, _Reading(subject, outputs, class_axis)
        return audit(subject, [subject.sites], samples)[0]


def _groups(subject: Subject, kinds: bool) -> dict[str, list[Site]]:
    """The sites that go on together. A module that only eval() can quieten is never split."""
    if not subject.separable:
        raise ValueError(f"the sites cannot be switched off one by one. {' '.join(subject.notes)}")
    groups: dict[str, list[Site]] = {}
    for site in subject.sites:
        whole = site.path in subject.noisy | subject.unscaled
        key = site.kind if kinds else site.path if whole else site.name
        groups.setdefault(key, []).append(site)
    return groups


class _Reading:
    """How to read an output. ``axis`` is that of rival classes, counted from the end, if any."""

    def __init__(self, subject: Subject, outputs: str, class_axis: int | None) -> None:
        """Hold the caller's statement against the one pass and one subnetwork."""
        import torch

        self.outputs, self.eps = outputs, torch.finfo(subject.one_pass.dtype).eps
        seen, shape = torch.stack([subject.one_pass, subject.trial]).double(), subject.trial.shape
        axes = [*range(-1, -len(shape) - 1, -1)]
        if class_axis is not None:
            if not -len(shape) <= whole_number(class_axis, "class_axis") < len(shape):
                raise ValueError(f"class_axis must be an axis of the output, of shape {[*shape]}")
            axes = [class_axis % len(shape) - len(shape)]

        def summing_to_one(values: Any) -> int | None:
            near = (a for a in axes if (values.sum(a) - 1).abs().max() < self.eps**0.5)
            return next((a for a in near if shape[a] > 1), None) if values.min() >= 0 else None

        logistic, rivals, wrong = subject.ends_in_logistic, summing_to_one(seen.exp()), None
        self.axis, first = None, subject.tensors[0]
        if outputs == "values":
            return
        if outputs == "probabilities":
            self.axis = None if logistic else summing_to_one(seen)
            if class_axis is not None and not self.axis:
                wrong = "they do not sum to 1 along class_axis: for labels, leave it out"
        elif logistic or summing_to_one(seen):
            wrong = 'they are probabilities already: pass "probabilities"'
        elif outputs == "binary_logits":
            wrong = 'they are log-probabilities of rival classes: pass "logits"' if rivals else None
        elif not shape or shape[rivals or axes[0]] == 1:
            wrong = f'the shape {[*shape]} holds no rival score: pass "binary_logits" or "values"'
        elif len(shape) > 3 and not rivals and class_axis is None:
            wrong = f"any axis of the shape {[*shape]} could hold the classes: pass class_axis"
        elif len(shape) == 1 and first.ndim > 1 and len(first) > 1 and class_axis is None:
            wrong = 'they may be one a row: pass "binary_logits" or "values", or else class_axis=0'
        else:
            self.axis = rivals or axes[0]
        if wrong:
            raise ValueError(f'outputs="{outputs}", but {wrong}')

    @np.errstate(invalid="ignore")
    def __call__(self, tensor: Any) -> tuple[Array, list[Array]]:
        """The numbers to average, and the logs of the probabilities and of labels' complements."""
        values, logs = tensor.double().numpy(), []
        if self.outputs == "probabilities":
            if values.min() < 0 or values.max() > 1 + 4 * self.eps:
                raise ValueError(
                    f'outputs="probabilities", but they run from {values.min():.3g} to '
                    f'{values.max():.3g}. For scores or log-probabilities, pass "logits" or '
                    '"binary_logits", and for other numbers "values"'
                )
            # A probability that was rounded to 0 or 1 has lost its log: take the nearest it had.
            logs = [np.log(np.maximum(values, 1e-45))]
            logs += [] if self.axis else [np.log(np.maximum(1 - values, self.eps / 4))]
        elif self.outputs != "values":
            logs = (
                [log_softmax(values, self.axis)] if self.axis else log_outputs(Logistic(), values)
            )
            values = np.exp(logs[0])
        if not np.isfinite(values).all():
            raise ValueError("the model's output holds NaN or infinity, in eval() or under a mask")
        return values, logs


def _sample(
    subject: Subject,
    reading: _Reading,
    on: Sequence[Site],
    samples: int,
    rng: np.random.Generator,
    bar: Any,
    by_site: Callable[[bool, int], SiteAudits],
) -> TorchAudit:
    """Each copy of the input runs through its own block of masks, one mask a pass.

    Masks are balanced across passes and never along an axis, which inside a model may be time.
    """
    off = {site.name for site in subject.sites} - {site.name for site in on}
    resting = (subject.noisy | subject.unscaled) - {site.path for site in on} if off else ()
    patterns: dict[Site, Array] = {}

    def fill(k: int, site: Site, gates: Any) -> None:
        if site.name in off:
            gates.fill_(site.keep)
            return
        if site not in patterns:
            patterns[site] = draw_blocks(rng, site.keep or 0, (site.gates,), block)
        gates.copy_(gates.new_tensor(patterns[site] & (1 << k) != 0).view(gates.shape))

    samples, block = whole_blocks(samples, True)
    blocks, (one_pass, logs) = samples // block, reading(subject.one_pass)
    # Outputs are measured from the one pass, so that a small variance survives a large mean.
    total, squares, block_squares = (np.zeros(one_pass.shape) for _ in range(3))
    log_totals = np.zeros((len(logs), *one_pass.shape))
    for start in range(0, blocks, subject.copies):
        copies, block_totals = min(subject.copies, blocks - start), np.zeros(())
        patterns.clear()
        for k in range(block):
            values, logs = reading(subject.run(partial(fill, k), copies, resting))
            steps = values - one_pass
            block_totals = block_totals + steps
            squares += np.einsum("i...,i...->...", steps, steps)
            for i, log in enumerate(logs):
                log_totals[i] += log.sum(0)
            bar.update(copies)
        total += block_totals.sum(0)
        block_squares += ((block_totals / block) ** 2).sum(0)

    gap = total / samples
    noise = np.maximum(block_squares / blocks - gap**2, 0) / (blocks - 1)
    mean, variance = one_pass + gap, np.maximum(squares / samples - gap**2, 0) + noise
    spread = np.sqrt(variance)
    error = standard_error(
        noise, spread / samples * (block > 1), reading.eps * (abs(mean) + spread)
    )
    geometric_mean = nwgm = changed = too_close = None
    if logs:
        mean_logs, axis = log_totals / samples, reading.axis or -1
        geometric_mean = np.exp(mean_logs[0])
        if reading.axis:
            nwgm = np.exp(log_softmax(mean_logs[0], axis))
        else:
            nwgm = Softmax()(np.moveaxis(mean_logs, 0, -1))[..., 0]
        # Rival classes go on the last axis, and so do the labels of a row.
        lone = not reading.axis and one_pass.ndim < 2
        W, E, e = (
            a.reshape(-1, 1) if lone else np.moveaxis(a, axis, -1) for a in (one_pass, mean, error)
        )
        changed, too_close = compare_predictions(W, E, e, rivals=bool(reading.axis))
    notes = subject.notes + ["No gate moved this output."] * (not squares.any())
    return TorchAudit(
        deterministic=one_pass,
        mean=mean,
        variance=variance,
        error=error,
        geometric_mean=geometric_mean,
        nwgm=nwgm,
        changed=changed,
        too_close=too_close,
        sites=tuple(on),
        samples=samples,
        notes=tuple(notes),
        _by_site=by_site,
    )
