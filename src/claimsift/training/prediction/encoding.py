"""The encodings of fraud models, for a target with more than two values."""

from collections.abc import Callable

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.models.encodings.ranges import evidence_encoding
from claimsift.models.encodings.rates import MAX_INDICATORS
from claimsift.models.family import Design
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.terms import Term


def _events(target: np.ndarray, classes: int) -> list[np.ndarray]:
    """Marks whose rates describe a group of claims: each class, or a large amount."""
    if classes:
        return [target == code for code in range(classes if classes > 2 else 1)]
    events = [target > np.quantile(target, share) for share in (0.5, 0.9)]
    return [event for event in events if event.any()] or [target == target.max()]


def encoded(
    encode: Callable[[Sample, int], Design],
    features: Features,
    target: np.ndarray,
    classes: int,
    seed: int,
) -> tuple[np.ndarray, tuple[Term, ...]]:
    """The design and its terms. An input that is encoded by its rate gets one for each event."""
    first, *others = _events(target, classes)
    ones = np.ones(len(target))
    design = encode(Sample(features, first, ones), seed)
    values, terms = [design.values], list(design.terms)
    rated = [
        position
        for position, item in enumerate(features.inputs)
        if encode is evidence_encoding or len(item.levels) > MAX_INDICATORS
    ]
    for event in others if rated else ():
        design = encode(Sample(features.keep(rated), event, ones), seed)
        values.append(design.values)
        terms += [term.model_copy(update={"source": rated[term.source]}) for term in design.terms]
    return np.hstack(values), tuple(terms)
