"""Every name that `--method` takes."""

from collections.abc import Callable

from claimsift.selection.judge import Judge
from claimsift.selection.methods.annealing import annealing, stochastic_hill_climbing
from claimsift.selection.methods.filters import gain_ratio, mutual_information, pearson, single
from claimsift.selection.methods.genetic import genetic
from claimsift.selection.methods.greedy import backward, forward, hill_climbing
from claimsift.selection.methods.lasso import lasso
from claimsift.selection.methods.margins import svm_rfe, zero_norm
from claimsift.selection.settling import Exploring, Outcome, Ranking

# A method is given the judge and, if it ranks, how many columns to take from the top.
METHODS: dict[str, Callable[[Judge, int | None], Outcome]] = {
    "pearson": Ranking(pearson),
    "single": Ranking(single, signed=True),
    "mutual-information": Ranking(mutual_information),
    "gain-ratio": Ranking(gain_ratio),
    "forward": Exploring(forward),
    "backward": Exploring(backward),
    "hill-climbing": Exploring(hill_climbing),
    "stochastic-hill-climbing": Exploring(stochastic_hill_climbing),
    "annealing": Exploring(annealing),
    "genetic": Exploring(genetic),
    "svm-rfe": svm_rfe,
    "zero-norm": Ranking(zero_norm),
    "lasso": Ranking(lasso),
}
RANKERS = tuple(name for name, method in METHODS.items() if not isinstance(method, Exploring))
