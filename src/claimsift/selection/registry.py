"""The methods of choosing columns, by the names that users give.

A ranking scores each column, and a search tries subsets of columns. `RANKERS` names the methods
that give a ranking. A `Judge` holds the claims, and fits and scores subsets within a budget of
fits.
"""

from collections.abc import Callable

from claimsift.selection.judge import Judge
from claimsift.selection.methods import filters
from claimsift.selection.methods.annealing import annealing, stochastic_hill_climbing
from claimsift.selection.methods.correlation_search import correlation_search
from claimsift.selection.methods.genetic import genetic
from claimsift.selection.methods.greedy import backward, forward, hill_climbing
from claimsift.selection.methods.importance import forest_importance
from claimsift.selection.methods.lasso import lasso
from claimsift.selection.methods.margins import svm_rfe, zero_norm
from claimsift.selection.strategies import MethodResult, RankingMethod, SearchMethod

# A method is given the judge and, if it ranks, how many columns to take from the top.
METHODS: dict[str, Callable[[Judge, int | None], MethodResult]] = {
    "pearson": RankingMethod(filters.pearson),
    # Its scores are values of the criterion, so they are reported with the criterion's sign.
    "single": RankingMethod(filters.single_column_fit, signed=True),
    "mutual-information": RankingMethod(filters.mutual_information),
    "gain-ratio": RankingMethod(filters.gain_ratio),
    "forest-importance": RankingMethod(forest_importance),
    "forward": SearchMethod(forward),
    "backward": SearchMethod(backward),
    "hill-climbing": SearchMethod(hill_climbing),
    "stochastic-hill-climbing": SearchMethod(stochastic_hill_climbing),
    "annealing": SearchMethod(annealing),
    "genetic": SearchMethod(genetic),
    # These two choose their subset in their own way, so they have no wrapper.
    "cfs": correlation_search,
    "svm-rfe": svm_rfe,
    "zero-norm": RankingMethod(zero_norm),
    "lasso": RankingMethod(lasso),
}
RANKERS = tuple(
    name
    for name, method in METHODS.items()
    if isinstance(method, RankingMethod) or method is svm_rfe
)
