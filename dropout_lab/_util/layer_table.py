"""The layout of the table that an ensemble or one of its layers prints."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from .tables import Table

SHOWN_UNITS = 10


def layer_table(layers: Mapping[Any, Any], caption: str = "") -> Table:
    """The first units of each ``{number: layer}``. A number of None is not shown."""
    rows: list[dict[str, Any]] = []
    for h, layer in layers.items():
        columns, axes = _columns(layer), ("row", "unit")[-layer.mean.ndim :]
        for index in islice(np.ndindex(layer.mean.shape), SHOWN_UNITS):
            place = ({} if h is None else {"layer": h}) | dict(zip(axes, index, strict=True))
            rows.append(place | {name: values[index] for name, values in columns.items()})
    if any(layer.mean.size > SHOWN_UNITS for layer in layers.values()):
        caption = f"{caption} (the first {SHOWN_UNITS} values a layer)".strip()
    header = max(rows, key=len)
    return Table(header, [map(row.get, header) for row in rows], caption=caption)


def _columns(layer: Any) -> dict[str, Any]:
    columns = {"mean": layer.mean}
    if layer.errors:
        columns["standard error"] = layer.standard_error()
    columns["variance"] = layer.variance
    if layer.mean_log is not None:
        columns["G"] = layer.geometric_mean
    if layer.mean_log_complement is not None:
        columns["NWGM"] = layer.nwgm
    return columns
