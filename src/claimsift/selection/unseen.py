"""Compare the columns that a search chose with all columns, on claims that it never saw."""

from collections.abc import Mapping
from typing import Any

from claimsift.dataset.sample import Sample
from claimsift.evaluation.difference import Difference
from claimsift.evaluation.folds import Split
from claimsift.models.family import Candidate
from claimsift.selection.criteria import Criterion
from claimsift.selection.fold import SearchFold
from claimsift.selection.search import SearchResult
from claimsift.selection.subsets import Subset


def unseen_results(
    sample: Sample,
    split: Split,
    search_result: SearchResult,
    candidate: Candidate,
    criteria: Mapping[str, Criterion],
    seed: int,
) -> dict[str, Any]:
    """Return each criterion for the chosen columns, all columns and their gap, with 90% ranges.

    Both models are fitted on the split's training rows, and measured on its held-out rows.

    `candidate` is the model for all columns. The chosen columns use the search's own, whose
    settings it may have tuned. A criterion's `measure` gives its value and each claim's influence
    on it, from which the confidence intervals (ranges) come.
    """
    fold = SearchFold(sample, split, candidate, seed)
    everything = Subset(tuple(range(len(sample.features.inputs))), candidate)
    on_chosen = fold.held_out_decisions(Subset(search_result.columns, search_result.candidate))
    on_all = fold.held_out_decisions(everything)
    results: dict[str, Any] = {"selected": {}, "all_columns": {}, "difference": {}}
    for name, criterion in criteria.items():
        chosen, chosen_influence = criterion.measure(on_chosen)
        full, full_influence = criterion.measure(on_all)
        gap = Difference.from_influence(chosen - full, chosen_influence - full_influence)
        results["selected"][name] = Difference.from_influence(chosen, chosen_influence).range()
        results["all_columns"][name] = Difference.from_influence(full, full_influence).range()
        results["difference"][name] = gap.range()
    return {"claims": len(split.judge), "frauds": int(sample.fraud[split.judge].sum())} | results
