"""Indicators for categories and standardised numbers, as textbooks have them."""

from collections.abc import Iterable, Iterator

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.encodings.building import CrossFitted, Source, build_design
from claimsift.models.encodings.rates import has_many_values, rate_effects
from claimsift.models.family import Design
from claimsift.scoring.model_file.terms import CategoryLookup, Curve, Steps, Term


def indicators(source: Source) -> CategoryLookup:
    """An indicator for each value in training, or one for two values. Others get the average."""
    counts = source.slot_counts
    seen = np.flatnonzero(counts)
    marked = seen[1:] if len(seen) == 2 else seen
    table = (np.arange(len(counts))[:, None] == marked).astype(float)
    table[counts == 0] = counts[marked] / counts.sum()
    return source.lookup(table)


def category_term(source: Source) -> CategoryLookup | CrossFitted:
    if not has_many_values(source):
        return indicators(source)
    table, training = rate_effects(source)
    return CrossFitted(source.lookup(table), training)


def line(source: Source, low: float, high: float) -> Curve:
    """The number, kept from `low` to `high`, with mean 0 and spread 1. A blank is the mean."""
    kept = np.clip(source.known, low, high)
    knots = np.unique([low, high])
    heights = (knots - kept.mean()) / (kept.std() or 1.0) if high > low else [0.0]
    return Curve(source=source.position, knots=knots, table=np.r_[heights, 0.0][:, None])


def blank_mark(source: Source) -> Steps:
    return Steps(source=source.position, edges=np.empty(0), table=np.array([[0.0], [1.0]]))


def blank_marks(source: Source) -> Iterator[Steps]:
    if np.isnan(source.values).any():
        yield blank_mark(source)


def number_terms(source: Source) -> Iterator[Term]:
    if (known := source.known).size:
        yield line(source, known.min(), known.max())
    yield from blank_marks(source)


def _recipe(source: Source) -> Iterable[Term | CrossFitted]:
    return [category_term(source)] if source.input.is_category else number_terms(source)


def standard_encoding(sample: Sample, seed: int) -> Design:
    return build_design(sample, seed, _recipe)
