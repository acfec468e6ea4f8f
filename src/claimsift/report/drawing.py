"""The style that all charts share, and their conversion to SVG that goes inside a page."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import matplotlib as mpl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, PURPLE, GREY = "#1f5fa8", "#d1620a", "#1b8a6b", "#8a4fa3", "#7b8594"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, "#b8342f", "#a88600", "#3aa3c9", GREY)
# The width and height, in inches, of a chart that takes half of the page's width, or all of it.
HALF, FULL = (4.9, 3.3), (10.0, 3.4)
# In a chart redrawn for a narrow screen, labels wrap at this many characters.
_NARROW_LABEL_LETTERS = 24
# The height that each further line of a wrapped label adds to a chart.
_LINE_INCHES = 0.17

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3af",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ebef",
    "font.size": 9.5,
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "svg.fonttype": "none",
    # Column names may hold dollar signs.
    "text.parse_math": False,
}


def clipped(name: str, letters: int = 40) -> str:
    """Shorten a name to at most this many letters, ending in an ellipsis if it is cut."""
    return name if len(name) <= letters else f"{name[: letters - 1]}…"


@dataclass
class Drawing:
    """A chart in progress. Draw on `axes` inside the `with` block, and read `svg` after it."""

    axes: Axes
    svg: Markup = field(default_factory=Markup)


@contextmanager
def drawing(description: str, size: tuple[float, float] = HALF) -> Iterator[Drawing]:
    """Open a chart of this `size` in inches. Screen readers announce its `description`.

    A chart wider than `HALF` is also laid out at that width, and phones show that version.
    """
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser sets the text, so a glyph that matplotlib's fonts lack does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        result = Drawing(figure.add_subplot())
        yield result
        if size[0] <= HALF[0]:
            result.svg = _inline_svg(figure, description, "half")
        else:
            wide = _inline_svg(figure, description, "for-wide")
            _make_narrow(figure, result.axes)
            result.svg = wide + _inline_svg(figure, description, "half for-narrow")


def _make_narrow(figure: Figure, axes: Axes) -> None:
    """Wrap the labels of the rows, and add the height that they then need."""
    labels = [
        textwrap.fill(label.get_text(), _NARROW_LABEL_LETTERS) for label in axes.get_yticklabels()
    ]
    axes.set_yticks(axes.get_yticks(), labels)
    more_lines = len(labels) * max((label.count("\n") for label in labels), default=0)
    figure.set_size_inches(HALF[0], figure.get_figheight() + _LINE_INCHES * more_lines)


def _inline_svg(figure: Figure, description: str, classes: str) -> Markup:
    """Return the figure as an `<svg>` element with these CSS classes."""
    text = io.StringIO()
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    # The salt keeps the ids of a page's figures apart, and the same from run to run.
    with mpl.rc_context({"svg.hashsalt": description + classes}):
        figure.savefig(text, format="svg", metadata=metadata)
    start = Markup('<svg role="img" class="{}" aria-label="{}"').format(classes, description)
    return start + Markup(text.getvalue().partition("<svg")[2])
