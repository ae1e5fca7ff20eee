"""Settings for every test, the notebooks included."""

import os
import re
from collections import defaultdict
from importlib.util import find_spec

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

collect_ignore = [] if os.getenv("CI") else ["tests/install"]  # these take minutes

_FIGURES = """
from dropout_lab.sliders import Figure as _Figure
_drawn = {
    (figure, position): figure.frame(position)
    for figure in list(globals().values()) if isinstance(figure, _Figure)
    for position in figure.landmarks()[-3:]
}
"""
_SPOIL = """
import numpy as _np
for _name in [name for name in globals() if not name.startswith("_")]:
    _value = globals()[_name]
    if isinstance(_value, _np.ndarray) and _value.flags.writeable:
        _value[...] = 0
    globals()[_name] = None
for (_figure, _position), _frame in _drawn.items():
    assert _figure.frame(_position) == _frame, f"an assignment changed figure {_figure.id}"
"""


class Chapter(IPyNbFile):
    """A notebook under nbval, with more cells after its own.

    They are the code blocks of its prose, solutions included, which a reader's kernel never runs;
    then a cell that spoils every variable, and checks that no figure has changed.
    """

    def collect(self):
        yield from super().collect()
        prose = "\n".join(cell.source for cell in self.nb.cells if cell.cell_type == "markdown")
        blocks = re.findall(r"(?ms)^```python\n(.*?)^```", prose)
        imported = re.findall(r"(?m)^(?:import|from) (\w+)", "\n".join(blocks))
        missing = " and ".join(sorted({name for name in imported if not find_spec(name)}))
        more = {"Figures": _FIGURES, **{f"Block {k}": b for k, b in enumerate(blocks)}}
        for name, source in {**more, "Spoiled variables": _SPOIL}.items():
            cell = nbformat.v4.new_code_cell(source)
            options = defaultdict(bool)  # it must run without an error, and may print anything
            item = IPyNbCell.from_parent(self, name=name, cell_num=0, cell=cell, options=options)
            if missing and source in blocks:
                item.add_marker(pytest.mark.skip(f"needs {missing}: see docs/testing.md"))
            yield item


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    found = yield
    return [
        Chapter.from_parent(parent, path=file_path) if isinstance(one, IPyNbFile) else one
        for one in found
    ]


def pytest_collection_modifyitems(config, items):
    """Tests marked ``ci`` run with CI set, or when ``-m`` asks for them."""
    if not os.getenv("CI") and not config.option.markexpr.startswith(("ci", "sampled")):
        items[:] = [item for item in items if not item.get_closest_marker("ci")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    """A test skips when a program or a library is missing. CI must have them all."""
    if os.getenv("CI") and report.skipped:
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[-1]}"
    return report
