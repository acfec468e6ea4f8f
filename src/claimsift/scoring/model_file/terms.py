"""Terms: the stored encodings that turn one input into columns of a scorer's design matrix.

An input is one variable that a model reads, usually a column of the claims. A category's value is
the index of its level, and NaN is a blank. A scorer is a fitted model that reads the design matrix.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from claimsift.stored import Array, Stored


class _TableTerm(Stored):
    """An encoding of the input at position `source`. The last row of `table` is for a blank."""

    source: NonNegativeInt
    table: Array

    @property
    def width(self) -> int:
        """The number of columns that the term adds to the design matrix."""
        return self.table.shape[1]


class CategoryLookup(_TableTerm):
    """A category's encoding, with a row for each level and one for rare or unseen values."""

    kind: Literal["lookup"] = "lookup"

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.table.take(np.where(np.isnan(values), -1, values).astype(np.intp), axis=0)


class Curve(_TableTerm):
    """A number's piecewise linear encoding, with a row for each knot and flat ends."""

    kind: Literal["curve"] = "curve"
    knots: Array

    @cached_property
    def slopes(self) -> np.ndarray:
        """The slope that follows each row of the table, which is 0 for the last knot and blanks."""
        slopes = np.diff(self.table[:-1], axis=0) / np.diff(self.knots)[:, None]
        return np.pad(slopes, ((0, 2), (0, 0)))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Interpolate each value between the rows of the knots on either side of it."""
        blank = np.isnan(values)
        clipped = np.minimum(np.fmax(values, self.knots[0]), self.knots[-1])
        row = self.knots.searchsorted(clipped, "right") - 1
        offset = clipped - self.knots[row]
        row[blank] = len(self.knots)
        encoded = self.slopes.take(row, axis=0)
        encoded *= offset[:, None]
        encoded += self.table.take(row, axis=0)
        return encoded


class Steps(_TableTerm):
    """A number's stepwise encoding. Row i is for values above edge i − 1 and at most edge i."""

    kind: Literal["steps"] = "steps"
    edges: Array

    def encode(self, values: np.ndarray) -> np.ndarray:
        row = np.where(np.isnan(values), -1, self.edges.searchsorted(values))
        return self.table.take(row, axis=0)


Term = Annotated[CategoryLookup | Curve | Steps, Field(discriminator="kind")]

# Trees take whole-number bins from 0 to 254, and this for a blank.
BLANK_BIN = 255


def encode(terms: Sequence[Term], values: np.ndarray) -> np.ndarray:
    """Turn claims × inputs into the design matrix, which has the terms' columns side by side."""
    design = np.empty((len(values), sum(term.width for term in terms)))
    start = 0
    for term in terms:
        design[:, start : start + term.width] = term.encode(values[:, term.source])
        start += term.width
    return design


def design_column_inputs(terms: Sequence[Term]) -> np.ndarray:
    """Return the position of the input behind each column of the design matrix."""
    positions = np.array([term.source for term in terms], dtype=np.intp)
    return np.repeat(positions, [term.width for term in terms])
