"""Random masks: independent ones from a generator's raw bits, and balanced blocks."""

import math
from functools import cache
from typing import Any

import numpy as np

from .._util.checks import Array


def draw_masks(
    rng: np.random.Generator, keep: float | Array, shape: tuple[int, ...], block: int = 1
) -> Array:
    """Return booleans, each True with probability ``keep``, balanced in each ``block`` of rows.

    ``keep`` is one number, or one for each position on the last axis. A fair gate costs one random
    bit. Any other compares one random byte with the first byte of ``keep``, and the one gate in
    256 that ties is settled by a fresh draw, so ``keep`` is not rounded.
    """
    if block > 1:
        patterns = draw_blocks(rng, keep, (shape[0] // block, 1, *shape[1:]), block)
        bits = 1 << np.arange(block, dtype=np.int32).reshape(-1, *[1] * len(shape[1:]))
        return (patterns & bits).astype(bool).reshape(shape)
    size = math.prod(shape)
    scaled: Any = 256 * np.asarray(keep, np.float64)
    if scaled.size and scaled.min() == scaled.max():
        scaled = scaled.flat[0]
        if scaled == 128:
            return np.unpackbits(_bytes(rng, -(-size // 8)), count=size).view(bool).reshape(shape)
    first_byte = np.minimum(scaled, 255).astype(np.uint8)
    draws = _bytes(rng, size).reshape(shape)
    masks = draws < first_byte
    ties = np.flatnonzero(draws == first_byte)
    remainder = scaled - first_byte
    chances = remainder[ties % shape[-1]] if remainder.ndim else remainder
    masks.reshape(-1)[ties] = rng.random(ties.size) < chances
    return masks


def whole_blocks(samples: int, balanced: bool) -> tuple[int, int]:
    """``samples`` rounded up to whole blocks, and their size: error bars need 20 blocks."""
    block = next((size for size in (20, 10, 5, 2) if balanced and samples >= 20 * size), 1)
    return samples + -samples % block, block


def draw_blocks(
    rng: np.random.Generator, keep: float | Array, shape: tuple[int, ...], block: int
) -> Array:
    """Return an integer for each gate, whose bit k is that gate in mask k of a balanced block.

    It has ``block * keep`` ones, rounded up or down at random, in any of their arrangements. So
    each mask alone is an ordinary one, with independent gates. This is Latin hypercube sampling.
    """
    patterns, starts = _patterns(block)
    ones, rest = np.divmod(np.round(block * np.asarray(keep), 12), 1)
    ones = ones.astype(int) + (rng.random(shape) < rest if rest.any() else 0)
    return patterns[starts[ones] + (rng.random(shape) * np.diff(starts)[ones]).astype(int)]


@cache
def _patterns(block: int) -> tuple[Array, Array]:
    """Every integer of ``block`` bits, by its number of ones, and where each number starts."""
    ones = np.bitwise_count(np.arange(2**block))
    return ones.argsort(kind="stable").astype(np.int32), np.cumsum([0, *np.bincount(ones)])


def _bytes(rng: np.random.Generator, count: int) -> Array:
    return rng.integers(2**64, size=-(-count // 8), dtype=np.uint64).view(np.uint8)[:count]
