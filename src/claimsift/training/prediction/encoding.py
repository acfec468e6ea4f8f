"""Encode claims for a model of an amount or a class, with the encodings of fraud models.

Those encodings need a yes-or-no outcome, since they replace some inputs by its rate. So the target
is turned into "events": masks such as "is of this class" or "has a large amount".
"""

from collections.abc import Callable

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.encodings.ranges import evidence_encoding
from claimsift.models.encodings.rates import MAX_INDICATORS
from claimsift.models.family import Design
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.terms import Term


def large_amount_events(amounts: np.ndarray) -> list[np.ndarray]:
    """Return masks of the amounts above the median and above the 90th percentile.

    Empty masks are left out. If both are empty, the one mask marks the largest amounts.
    """
    events = [amounts > np.quantile(amounts, share) for share in (0.5, 0.9)]
    return [event for event in events if event.any()] or [amounts == amounts.max()]


def encode_for_events(
    encode: Callable[[Sample, int], Design], features: Features, events: list[np.ndarray], seed: int
) -> tuple[np.ndarray, tuple[Term, ...]]:
    """Return the design matrix (claims × terms) and the terms that make its columns.

    All inputs are encoded for the first event. An input that is encoded by a rate gets another
    column for each further event.

    A term is the recipe for one encoded column, and its `source` is the position of the input that
    it reads. `evidence_encoding` encodes every input by a rate. The other encodings do so only for
    categories with more than `MAX_INDICATORS` values.
    """
    first, *others = events
    ones = np.ones(len(first))
    design = encode(Sample(features, first, ones), seed)
    values, terms = [design.values], list(design.terms)
    rate_encoded = [
        position
        for position, item in enumerate(features.inputs)
        if encode is evidence_encoding or len(item.levels) > MAX_INDICATORS
    ]
    if not rate_encoded:
        others = []
    for event in others:
        design = encode(Sample(features.keep(rate_encoded), event, ones), seed)
        values.append(design.values)
        terms += [
            term.model_copy(update={"source": rate_encoded[term.source]}) for term in design.terms
        ]
    return np.hstack(values), tuple(terms)
