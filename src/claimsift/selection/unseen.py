"""A search's choice beside all columns, on claims that the search never saw."""

from collections.abc import Mapping
from typing import Any

from claimsift.dataset.sample import Sample
from claimsift.evaluation.folds import Split
from claimsift.evaluation.ranges import Estimate, normal_range
from claimsift.models.family import Candidate
from claimsift.selection.criteria import Criterion, Measured
from claimsift.selection.fold import SearchFold
from claimsift.selection.search import SearchResult
from claimsift.selection.subsets import Subset


def _estimate(figure: Measured) -> Estimate:
    value, influence = figure
    return normal_range(value, float(influence @ influence))


def unseen_results(
    sample: Sample,
    split: Split,
    found: SearchResult,
    candidate: Candidate,
    criteria: Mapping[str, Criterion],
    seed: int,
) -> dict[str, Any]:
    """Each criterion for the chosen columns, all columns and their paired gap, with 90% ranges."""
    fold = SearchFold(sample, split, candidate, seed)
    everything = Subset(tuple(range(len(sample.features.inputs))), candidate)
    chosen, whole = fold.scored(Subset(found.columns, found.candidate)), fold.scored(everything)
    results: dict[str, Any] = {"selected": {}, "all_columns": {}, "difference": {}}
    for name, criterion in criteria.items():
        ours, theirs = criterion.measure(chosen), criterion.measure(whole)
        results["selected"][name] = _estimate(ours)
        results["all_columns"][name] = _estimate(theirs)
        results["difference"][name] = _estimate((ours[0] - theirs[0], ours[1] - theirs[1]))
    return {"claims": len(split.judge), "frauds": int(sample.fraud[split.judge].sum())} | results
