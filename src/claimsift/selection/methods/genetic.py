"""A population of subsets that breeds: tournaments, uniform crossover and mutation."""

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
    """The genes of the winner of a tournament of two, with a penalty for extra columns."""
    one, other = (population[at] for at in judge.random.integers(len(population), size=2))
    winner = one if one.penalised_z(other, judge.threshold) > 0 else other
    return np.isin(judge.free, winner.subset.columns)


def _child(judge: Judge, population: Sequence[SubsetScore]) -> Subset:
    from_mother, mutation = judge.random.random((2, len(judge.free)))
    genes = np.where(from_mother < 0.5, _parent(judge, population), _parent(judge, population))
    return judge.subset(np.array(judge.free)[genes ^ (mutation < 1 / len(genes))])


def genetic(judge: Judge) -> None:
    """Parents and children compete for the places of the next generation."""
    subsets = judge.allowance(max(_SUBSETS_FOR_A_COLUMN * len(judge.free), 5 * _POPULATION))
    size = int(np.clip(subsets // _MIN_GENERATIONS, _SMALLEST_POPULATION, _POPULATION))
    population = judge.score_all([random_subset(judge) for _ in range(size)])
    judge.record("generation 0", best_of(population))
    for generation in range(1, 2 * subsets // size):
        known = len(judge.seen)
        if known >= subsets:
            return
        children = judge.score_all([_child(judge, population) for _ in range(size)])
        everyone = dict.fromkeys([*population, *children])
        population = sorted(everyone, key=lambda member: member.sort_key, reverse=True)[:size]
        judge.record(f"generation {generation}", population[0])
        if len(judge.seen) == known:
            return
