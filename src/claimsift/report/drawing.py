"""The look that all figures share, and their way into a page as inline SVG."""

import io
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
HALF, FULL = (4.9, 3.3), (10.0, 3.4)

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


@dataclass
class Drawing:
    """Draw on `axes` inside the block; `svg` is there after it."""

    axes: Axes
    svg: Markup = field(default_factory=Markup)


@contextmanager
def drawing(description: str, size: tuple[float, float] = HALF) -> Iterator[Drawing]:
    """One figure. `description` is what a screen reader says of it."""
    with mpl.rc_context({**_STYLE, "svg.hashsalt": description}), warnings.catch_warnings():
        # The browser sets the text, so a glyph that matplotlib's fonts lack does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=size, layout="constrained")
        result = Drawing(figure.add_subplot())
        yield result
        text = io.StringIO()
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata)
    body = text.getvalue().partition("<svg")[2]
    result.svg = Markup('<svg role="img" aria-label="{}"').format(description) + Markup(body)
