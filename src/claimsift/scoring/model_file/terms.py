"""Stored encodings: how one input becomes the numbers that a scorer takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from claimsift.stored import Array, Stored


class _Tabled(Stored):
    """An encoding of the input at position `source`. The last row of `table` is for a blank."""

    source: NonNegativeInt
    table: Array

    @property
    def width(self) -> int:
        return self.table.shape[1]


class CategoryLookup(_Tabled):
    """A category: one row for each level, and one for rare or unseen values."""

    kind: Literal["lookup"] = "lookup"

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.table.take(np.where(np.isnan(values), -1, values).astype(np.intp), axis=0)


class Curve(_Tabled):
    """A number: one row for each knot, straight lines between, and flat beyond the ends."""

    kind: Literal["curve"] = "curve"
    knots: Array

    @cached_property
    def slopes(self) -> np.ndarray:
        """For each row of the table. The last knot and a blank have none."""
        slopes = np.diff(self.table[:-1], axis=0) / np.diff(self.knots)[:, None]
        return np.pad(slopes, ((0, 2), (0, 0)))

    def encode(self, values: np.ndarray) -> np.ndarray:
        blank = np.isnan(values)
        kept = np.minimum(np.fmax(values, self.knots[0]), self.knots[-1])
        row = self.knots.searchsorted(kept, "right") - 1
        past = kept - self.knots[row]
        row[blank] = len(self.knots)
        encoded = self.slopes.take(row, axis=0)
        encoded *= past[:, None]
        encoded += self.table.take(row, axis=0)
        return encoded


class Steps(_Tabled):
    """A number: row i is for values above edge i − 1, up to and including edge i."""

    kind: Literal["steps"] = "steps"
    edges: Array

    def encode(self, values: np.ndarray) -> np.ndarray:
        return self.table.take(
            np.where(np.isnan(values), -1, self.edges.searchsorted(values)), axis=0
        )


Term = Annotated[CategoryLookup | Curve | Steps, Field(discriminator="kind")]

# Trees take whole-number bins from 0 to 254, and this for a blank.
BLANK_BIN = 255


def encode(terms: Sequence[Term], values: np.ndarray) -> np.ndarray:
    """The design matrix: claims × the terms' columns."""
    design = np.empty((len(values), sum(term.width for term in terms)))
    start = 0
    for term in terms:
        design[:, start : start + term.width] = term.encode(values[:, term.source])
        start += term.width
    return design


def design_column_inputs(terms: Sequence[Term]) -> np.ndarray:
    """For each column of the design matrix, the input that it came from."""
    positions = np.array([term.source for term in terms], dtype=np.intp)
    return np.repeat(positions, [term.width for term in terms])
