"""Check and run a search for the columns that a model needs.

A `Candidate` is a model with its settings. A `Split` has the rows to `fit` on, and the held-out
rows that `judge` the fit. Columns are given by position, and the free ones are those that the
search may take or leave.
"""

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

# Ridge logistic regression is quick, seldom gives claims equal scores, and follows non-linear
# effects of numbers. It also has an inverse penalty, C, that annealing can tune.
DEFAULT_CANDIDATE = Candidate("ridge")

# The default budget is the larger of these: subsets in all, or subsets for each free column.
_MAX_SUBSETS, _MAX_SUBSETS_FOR_A_COLUMN = 1_000, 20


@dataclass(frozen=True)
class Search:
    """A column search to run.

    `method` is a key of `METHODS`, and `criterion` the figure to optimise, one of `CRITERIA`.
    `budget` counts fits: one for each subset and split. Only the criterion "money" uses `money`,
    the costs, and `capacity`, the share of claims that can be investigated.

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
    Each step of `trace` has "step", "fits", "move", "columns", "value" and "best". The search chose
    by those values, so they are optimistic. `cut_short` says that the budget ended the search.
    """

    columns: tuple[int, ...]
    candidate: Candidate
    ranking: tuple[dict[str, Any], ...]
    trace: tuple[dict[str, Any], ...]
    fits: int
    cut_short: bool = False


def method_name(name: str) -> str:
    """Return the registered spelling of a search method, or refuse an unknown one."""
    return registered_name(name, METHODS, "search method")


def criterion_name(name: str) -> str:
    """Return the registered spelling of a criterion, or refuse an unknown one."""
    return registered_name(name, CRITERIA, "criterion")


def search_candidate(
    model: str | None, balance: str, fraud_weight: float | None, criterion: str
) -> Candidate:
    """Return the model that is fitted on each subset of columns.

    Without a `fraud_weight` or balancing, frauds get the model family's usual weight. The criteria
    E1 and E2 are measured at the decision boundary, so for them both classes weigh the same.

    `balance` is how the classes are resampled: "none", "20/80" or "smote", for example.
    """
    name = DEFAULT_CANDIDATE.model if model is None else model_name(model)
    on_boundary = criterion_name(criterion) in ("e1", "e2")
    # A family lists its usual weight first. The ensembles "average" and "stack" are no families.
    weight = FAMILIES[name].fraud_weights[0] if name in FAMILIES else 1.0
    if parse_balance(balance):
        weight = 1.0
    elif on_boundary:
        weight = "balanced"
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


def _usable_splits(sample: Sample, splits: Sequence[Split]) -> list[Split]:
    """Return the splits with frauds and honest claims on both sides. There must be one."""

    def has_both(split: Split) -> bool:
        return all(0 < sample.fraud[rows].sum() < len(rows) for rows in (split.fit, split.judge))

    usable = list(filter(has_both, splits))
    if not usable:
        raise InputError(
            "No split of the claims has frauds and honest claims on both of its sides.",
            "a column search needs more claims of the rarer class.",
        )
    return usable


def _fit_budget(search: Search, splits: int, columns: int) -> int:
    """Return the most fits to make: the search's budget, or a default for this many columns."""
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
    # A column that the model's settings name, such as one to segment by, cannot be dropped.
    named = check_columns(search.candidate, sample.features.inputs)
    kept = tuple(sorted({*search.kept, *map(names.index, named)}))
    free = tuple(column for column in range(len(names)) if column not in (*kept, *search.excluded))
    if not free:
        return SearchResult(kept, search.candidate, ranking=(), trace=(), fits=0)
    splits = _usable_splits(sample, splits)
    # BLAS is held to one thread, as in a runner's workers. More would change the order of its sums,
    # and so the last digits of the scores.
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
            budget=_fit_budget(search, len(splits), len(free)),
            budget_given=search.budget is not None,
            advance=advance,
        )
        result = METHODS[method](judge, search.top)
    return SearchResult(
        result.subset.columns,
        result.subset.candidate,
        tuple({"column": names[column], "score": score} for column, score in result.ranking),
        tuple(judge.trace),
        judge.fits,
        judge.cut_short,
    )
