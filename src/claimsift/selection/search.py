"""A column search: what to ask for, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from threadpoolctl import threadpool_limits

from claimsift.dataset.sample import Sample
from claimsift.errors import InputError
from claimsift.evaluation.folds import Split
from claimsift.evaluation.money import Money
from claimsift.models.balancing import parse_balance
from claimsift.models.family import Candidate
from claimsift.models.registry import (
    FAMILIES,
    check_candidate,
    check_columns,
    model_name,
    registered_name,
)
from claimsift.parallel.runner import Runner
from claimsift.progress import stage
from claimsift.selection.criteria import CRITERIA, criterion_for
from claimsift.selection.judge import Judge
from claimsift.selection.registry import METHODS, RANKERS
from claimsift.wording import setting

# Quick to fit, ties no claims, follows effects that bend, and has a C for annealing to search.
DEFAULT_CANDIDATE = Candidate("ridge")

# Without a budget, a search of a wide file still ends.
_MAX_SUBSETS, _MAX_SUBSETS_FOR_A_COLUMN = 1_000, 20


@dataclass(frozen=True)
class Search:
    """A column search to run.

    `budget` counts fits: one for each subset and split. `capacity` is a share of claims.
    The columns in `kept` always stay, and those in `excluded` are never tried. `top` takes that
    many from a ranking, beside the kept ones.
    """

    method: str
    candidate: Candidate
    criterion: str = "auc"
    budget: int | None = None
    money: Money | None = None
    capacity: float | None = None
    kept: tuple[int, ...] = ()
    excluded: tuple[int, ...] = ()
    top: int | None = None


@dataclass(frozen=True)
class SearchResult:
    """The columns that a search chose, and how it got there.

    `ranking` has a "column" and a "score" for each free column, best first, if the method ranks.
    Each step of `trace` has "step", "fits", "move", "columns", "value" and "best". Those values
    guided the search, and so flatter it. `cut_short` says that the budget ended it.
    """

    columns: tuple[int, ...]
    candidate: Candidate
    ranking: tuple[dict[str, Any], ...]
    trace: tuple[dict[str, Any], ...]
    fits: int
    cut_short: bool = False


def method_name(name: str) -> str:
    return registered_name(name, METHODS, "search method")


def criterion_name(name: str) -> str:
    return registered_name(name, CRITERIA, "criterion")


def search_candidate(
    model: str | None, balance: str, fraud_weight: float | None, criterion: str
) -> Candidate:
    """The model that judges subsets. E1 and E2 use its boundary, so there classes weigh alike."""
    name = DEFAULT_CANDIDATE.model if model is None else model_name(model)
    on_boundary = criterion_name(criterion) in ("e1", "e2")
    usual = FAMILIES[name].fraud_weights[0] if name in FAMILIES else 1.0
    weight = 1.0 if parse_balance(balance) else "balanced" if on_boundary else usual
    return Candidate(name, balance=balance, weight=fraud_weight or weight)


def check_search(search: Search) -> None:
    """Refuse, before any work starts, a search that could not be run."""
    method = method_name(search.method)
    check_candidate(search.candidate)
    if criterion_name(search.criterion) == "money" and search.money is None:
        raise InputError(
            "The criterion money needs the value of a fraud.",
            "add " + setting("fraud_cost") + " and " + setting("review_cost") + ".",
        )
    for name, count in (("budget", search.budget), ("top", search.top)):
        if count is not None and count < 1:
            raise InputError(setting(name) + f" is {count}.", "give a whole number of 1 or more.")
    if search.top is not None and method not in RANKERS:
        raise InputError(
            setting("top") + f" needs a ranking, and {method} gives none.",
            f"leave it out, or use one of {', '.join(RANKERS)}.",
        )


def _usable(sample: Sample, splits: Sequence[Split]) -> list[Split]:
    def has_both(split: Split) -> bool:
        return all(0 < sample.fraud[rows].sum() < len(rows) for rows in (split.fit, split.judge))

    if not (usable := list(filter(has_both, splits))):
        raise InputError(
            "No split of the claims has frauds and honest claims on both of its sides.",
            "a column search needs more claims of the rarer class.",
        )
    return usable


def _budget(search: Search, splits: int, columns: int) -> int:
    if search.budget is None:
        return splits * max(_MAX_SUBSETS, _MAX_SUBSETS_FOR_A_COLUMN * columns)
    if search.budget < splits:
        raise InputError(
            setting("budget")
            + f" is {search.budget}, and one subset takes {splits} fits, one for each split.",
            f"give about {10 * splits * columns:,} for these {columns:,} columns, or leave it out.",
        )
    return search.budget


def run_search(
    search: Search,
    sample: Sample,
    splits: Sequence[Split],
    seed: int,
    runner: Runner[Sample] | None = None,
) -> SearchResult:
    """Choose columns, from the labels of the rows in `splits`. `runner` must share `sample`."""
    check_search(search)
    method, names = method_name(search.method), sample.features.names
    named = check_columns(search.candidate, sample.features.inputs)
    kept = tuple(sorted({*search.kept, *map(names.index, named)}))
    free = tuple(column for column in range(len(names)) if column not in (*kept, *search.excluded))
    if not free:
        return SearchResult(kept, search.candidate, (), (), 0)
    splits = _usable(sample, splits)
    # One thread, as on a runner: BLAS sums in another order with more.
    with threadpool_limits(1), stage(f"Searching columns ({method})", search.budget) as advance:
        judge = Judge(
            sample,
            splits,
            seed,
            runner,
            search.candidate,
            criterion_for(criterion_name(search.criterion), search.money, search.capacity),
            free,
            kept,
            _budget(search, len(splits), len(free)),
            search.budget is not None,
            advance,
        )
        found = METHODS[method](judge, search.top)
    return SearchResult(
        found.subset.columns,
        found.subset.candidate,
        tuple({"column": names[column], "score": score} for column, score in found.ranking),
        tuple(judge.trace),
        judge.fits,
        judge.cut_short,
    )
