"""A member's terms, applied all at once to the few claims of a request.

Term by term, one claim would spend most of its time on calls to numpy. The values are the same to
the last bit.
"""

from collections.abc import Sequence

import numpy as np

from claimsift.scoring.model_file.terms import CategoryLookup, Curve, Steps, Term, encode

_FEW_CLAIMS = 16


def _thresholds(term: Term) -> np.ndarray:
    """A number's row in the term's table is the count of these that it is above."""
    if isinstance(term, Curve):
        return np.nextafter(term.knots[1:].astype(float), -np.inf)
    return term.edges if isinstance(term, Steps) else np.empty(0)


class Encoder:
    """All the terms' tables as one flat array, with where each design column's begins."""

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
        for place, term in enumerate(terms):
            self._cuts[place, : len(cuts[place])] = cuts[place]
            if isinstance(term, Curve):
                self._knots[place, : len(term.knots)] = term.knots
                self._ends[:, place] = term.knots[[0, -1]]
        widths = [term.width for term in terms]
        self._term = np.repeat(np.arange(len(terms)), widths)
        lengths = self._blank_row[self._term] + 1
        self._starts = lengths.cumsum() - lengths
        self._heights = np.concatenate([term.table.T.ravel() for term in terms], dtype=float)
        slopes = (t.slopes if isinstance(t, Curve) else np.zeros(t.table.shape) for t in terms)
        self._slopes = np.concatenate([each.T.ravel() for each in slopes])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The design matrix, as `encode` gives it."""
        if len(values) > _FEW_CLAIMS:
            return encode(self._terms, values)
        values = values[:, self._sources]
        above = (values[:, :, None] > self._cuts).sum(axis=2)
        kept = np.minimum(np.fmax(values, self._ends[0]), self._ends[1])
        past = kept - self._knots[np.arange(len(self._terms)), above]
        row = np.where(np.isnan(values), self._blank_row, np.where(self._is_lookup, values, above))
        cells = row.astype(np.intp).take(self._term, axis=1) + self._starts
        return self._slopes.take(cells) * past.take(self._term, axis=1) + self._heights.take(cells)
