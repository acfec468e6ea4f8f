"""Fast encoding of a few claims, such as those of one HTTP request.

A term turns one input into columns of the design matrix. Term by term, one claim would spend most
of its time on calls to numpy, so all terms are applied at once. The values are the same to the last
bit.
"""

from collections.abc import Sequence

import numpy as np

from claimsift.scoring.model_file.terms import CategoryLookup, Curve, Steps, Term, encode

_FEW_CLAIMS = 16


def _thresholds(term: Term) -> np.ndarray:
    """Return the thresholds of a term. A number's row in its table is the count that it exceeds."""
    if isinstance(term, Curve):
        # A value on a knot belongs to the piece that starts there, so it must exceed the threshold.
        return np.nextafter(term.knots[1:].astype(float), -np.inf)
    return term.edges if isinstance(term, Steps) else np.empty(0)


class Encoder:
    """A set of terms with their tables flattened into one array, so that one look-up serves all.

    `_term` has each design column's term, and `_starts` the position at which that column begins in
    `_heights` (the tables' values) and `_slopes`.

    Every term is treated as piecewise linear: a value picks a row of the term's table, and the
    result is that row's height plus its slope times the distance from its knot. Only a `Curve` has
    slopes other than 0. `_cuts` has each term's thresholds, and `_ends` a curve's first and last
    knots.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms
        self._sources = np.array([term.source for term in terms], np.intp)
        self._is_lookup = np.array([isinstance(term, CategoryLookup) for term in terms])
        self._blank_row = np.array([len(term.table) - 1 for term in terms])
        cuts = [_thresholds(term) for term in terms]
        longest = max(map(len, cuts))
        self._cuts = np.full((len(terms), longest), np.inf)
        self._knots = np.zeros((len(terms), longest + 2))
        self._ends = np.zeros((2, len(terms)))
        for position, term in enumerate(terms):
            self._cuts[position, : len(cuts[position])] = cuts[position]
            if isinstance(term, Curve):
                self._knots[position, : len(term.knots)] = term.knots
                self._ends[:, position] = term.knots[[0, -1]]
        widths = [term.width for term in terms]
        self._term = np.repeat(np.arange(len(terms)), widths)
        lengths = self._blank_row[self._term] + 1
        self._starts = lengths.cumsum() - lengths
        self._heights = np.concatenate([term.table.T.ravel() for term in terms], dtype=float)
        slopes = (
            term.slopes if isinstance(term, Curve) else np.zeros(term.table.shape) for term in terms
        )
        self._slopes = np.concatenate([table.T.ravel() for table in slopes])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Turn claims × inputs into the same design matrix as `encode` gives."""
        if len(values) > _FEW_CLAIMS:
            return encode(self._terms, values)
        values = values[:, self._sources]
        exceeded = (values[:, :, None] > self._cuts).sum(axis=2)
        clipped = np.minimum(np.fmax(values, self._ends[0]), self._ends[1])
        offset = clipped - self._knots[np.arange(len(self._terms)), exceeded]
        row_if_filled = np.where(self._is_lookup, values, exceeded)
        row = np.where(np.isnan(values), self._blank_row, row_if_filled)
        cells = row.astype(np.intp).take(self._term, axis=1) + self._starts
        rise = self._slopes.take(cells) * offset.take(self._term, axis=1)
        return rise + self._heights.take(cells)
