"""A genetic search over subsets, with tournaments, uniform crossover and mutation."""

from collections.abc import Sequence

import numpy as np

from claimsift.selection.judge import Judge
from claimsift.selection.methods.greedy import random_subset
from claimsift.selection.subsets import Subset, SubsetScore, best_of

_POPULATION = 20
_SMALLEST_POPULATION = 4
_SUBSETS_FOR_A_COLUMN = 10
_MIN_GENERATIONS = 5


def _parent(judge: Judge, population: Sequence[SubsetScore]) -> np.ndarray:
    """Return a mask of the free columns in the better of two random members.

    The comparison penalises extra columns.
    """
    first, second = (population[index] for index in judge.random.integers(len(population), size=2))
    winner = first if first.penalised_z(second, judge.threshold) > 0 else second
    return np.isin(judge.free, winner.subset.columns)


def _child(judge: Judge, population: Sequence[SubsetScore]) -> Subset:
    """Breed a subset: take each column from either parent, and flip one on average."""
    from_mother, mutation = judge.random.random((2, len(judge.free)))
    genes = np.where(from_mother < 0.5, _parent(judge, population), _parent(judge, population))
    return judge.subset(np.array(judge.free)[genes ^ (mutation < 1 / len(genes))])


def genetic(judge: Judge) -> None:
    """Evolve random subsets. The best of parents and children form the next generation."""
    subsets = judge.allowance(max(_SUBSETS_FOR_A_COLUMN * len(judge.free), 5 * _POPULATION))
    size = int(np.clip(subsets // _MIN_GENERATIONS, _SMALLEST_POPULATION, _POPULATION))
    population = judge.score_all([random_subset(judge) for _ in range(size)])
    judge.record("generation 0", best_of(population))
    for generation in range(1, 2 * subsets // size):
        known = len(judge.seen)
        if known >= subsets:
            return
        children = judge.score_all([_child(judge, population) for _ in range(size)])
        contenders = dict.fromkeys([*population, *children])
        population = sorted(contenders, key=lambda member: member.sort_key, reverse=True)[:size]
        judge.record(f"generation {generation}", population[0])
        if len(judge.seen) == known:
            return
