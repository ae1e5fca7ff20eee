"""The statistics of a dropout ensemble, layer by layer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._util.arguments import check_outputs
from .._util.checks import Array, one_of, whole_number
from .._util.layer_table import layer_table
from .._util.tables import Shown, Table
from ..activations import Activation, Elementwise, Softmax, sigmoid
from ..network import Network
from ..subnetworks import Subnetworks

ESTIMATED = ("mean", "variance", "sum_mean", "geometric_mean", "complement_mean", "nwgm", "gap")


class _Found(cached_property[Any]):
    """A statistic that is found when it is first read, and kept with those that come with it."""

    def __init__(self, doc: str) -> None:
        super().__init__(lambda layer: layer._find(self.attrname))
        self.__doc__ = doc


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Layer(Shown):
    """Statistics over masks of one layer: one value a unit, and one row an input of a batch."""

    activation: Activation
    find: Callable[[str], dict[str, Any]]

    mean = _Found("E, the mean of the output O.")
    variance = _Found("V, the variance of O.")
    lowest = _Found("The lowest O under any mask that can occur, or under any that was sampled.")
    highest = _Found("The highest O under any mask that can occur, or under any that was sampled.")
    sum_mean = _Found("The mean of the sum S that enters the activation.")
    sum_variance = _Found("The variance of S.")
    mean_log = _Found("E log O, or None if the activation has no such mean.")
    mean_log_complement = _Found("E log(1 - O), or None likewise.")
    errors = _Found("The standard errors by name, or None if the method is exact.")

    @property
    def geometric_mean(self) -> Array:
        """G = exp E log O, for logistic, softmax and exponential units."""
        return np.exp(self._need(self.mean_log, "geometric_mean", "above 0"))

    @property
    def complement_mean(self) -> Array:
        """G' = exp E log(1 - O), for logistic and softmax units."""
        return np.exp(self._need(self.mean_log_complement, "complement_mean", "between 0 and 1"))

    @property
    def nwgm(self) -> Array:
        """G / (G + G') for logistic units, and G_k / sum_j G_j for a softmax layer."""
        if isinstance(self.activation, Softmax):
            return self.activation(self._need(self.mean_log, "nwgm", "above 0"))
        complement = self._need(self.mean_log_complement, "nwgm", "between 0 and 1")
        return sigmoid(self.mean_log - complement)

    @property
    def gap(self) -> Array:
        """The gap E - N, which is ``mean - nwgm``, so as accurate as ``mean`` and no more."""
        return self.mean - self.nwgm

    def standard_error(self, statistic: str = "mean") -> Array:
        """The Monte Carlo standard error of a statistic, given by name; zero for exact methods."""
        value = getattr(self, one_of(statistic, "statistic", ESTIMATED))
        return self.errors[statistic] if self.errors else np.zeros_like(value)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds every statistic, and not the way to find it."""
        names = [name for name, value in vars(Layer).items() if isinstance(value, _Found)]
        return {"activation": self.activation} | {name: getattr(self, name) for name in names}

    def _find(self, name: str) -> Any:
        vars(self).update(self.find(name) | vars(self))
        return vars(self).get(name)

    def _need(self, value: Array | None, statistic: str, where: str) -> Array:
        if value is None:
            raise ValueError(
                f"{statistic} needs an activation whose outputs lie strictly {where}, "
                f"but this layer is {self.activation.name!r}"
            )
        return value

    def table(self) -> Table:
        """The statistics of the first units."""
        return layer_table({None: self})


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Shown):
    """The result of averaging over masks. ``e[h]`` is the :class:`Layer` h; ``e[-1]`` is the last.

    Attributes
    ----------
    method
        ``"enumeration"``, ``"sampling"`` or ``"integration"``.
    depth
        The number of the network's last layer.
    layers
        ``{h: Layer}``, for the layers that the method reaches.
    masks
        How many masks were visited or drawn, if any.
    """

    method: str
    depth: int
    layers: Mapping[int, Layer]
    masks: int | None = None
    list_subnetworks: Callable[[], Subnetworks] | None = None

    def __getitem__(self, h: int) -> Layer:
        h = whole_number(h, "a layer number")
        if not -self.depth - 1 <= h <= self.depth:
            raise IndexError(f"the network has layers 0 to {self.depth}, got {h}")
        h %= self.depth + 1
        if h not in self.layers:
            raise ValueError(f"{self.method} does not reach layer {h}; use sample_ensemble")
        return self.layers[h]

    def __len__(self) -> int:
        return self.depth + 1

    def table(self) -> Table:
        """The statistics of the first units of each layer."""
        count = f" of {self.masks:,} mask{'s' * (self.masks != 1)}" if self.masks else ""
        later = {h: layer for h, layer in self.layers.items() if h}
        return layer_table(later, self.method.capitalize() + count)

    @cached_property
    def subnetworks(self) -> Subnetworks:
        """Every subnetwork with its mask, probability and outputs."""
        if self.list_subnetworks is None:
            raise ValueError("only the result of enumerate_ensemble lists its subnetworks")
        return self.list_subnetworks()


def assemble(net: Network, x: Array, depth: int, find: Callable[..., Any]) -> dict[int, Layer]:
    """Layers 0 to ``depth``. ``find(h, name)`` gives statistics by name, that one among them."""

    def checked(h: int, name: str) -> dict[str, Any]:
        if not h:
            spreads = {"variance": np.zeros_like(x), "sum_variance": np.zeros_like(x)}
            return dict.fromkeys(["mean", "sum_mean", "lowest", "highest"], x) | spreads
        if "mean" in (found := find(h, name)):
            check_outputs(np.maximum(found["mean"], abs(found["sum_mean"])), h)
        return found

    layers = {}
    for h, activation in enumerate([Elementwise("linear"), *net.activations[:depth]]):
        layers[h] = Layer(activation=activation, find=partial(checked, h))
        if h == depth or activation.name == "exp":
            _ = layers[h].mean  # The call does the work, and refuses an overflow.
    return layers
