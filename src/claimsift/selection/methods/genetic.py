"""A population of subsets that breeds: tournaments, uniform crossover and mutation."""

from collections.abc import Sequence

import numpy as np

from claimsift.selection.judge import Judge
from claimsift.selection.methods.greedy import random_subset
from claimsift.selection.showing import Showing, Subset, best_of

_POPULATION = 20
_SMALLEST_POPULATION = 4
_SUBSETS_FOR_A_COLUMN = 10
_FEWEST_GENERATIONS = 5


def _parent(judge: Judge, population: Sequence[Showing]) -> np.ndarray:
    """The genes of the better of two, where extra columns must earn their place."""
    one, other = (population[at] for at in judge.random.integers(len(population), size=2))
    winner = one if one.advantage(other, judge.bar) > 0 else other
    return np.isin(judge.free, winner.subset.columns)


def _child(judge: Judge, population: Sequence[Showing]) -> Subset:
    from_mother, mutation = judge.random.random((2, len(judge.free)))
    genes = np.where(from_mother < 0.5, _parent(judge, population), _parent(judge, population))
    return judge.subset(np.array(judge.free)[genes ^ (mutation < 1 / len(genes))])


def genetic(judge: Judge) -> None:
    """Parents and children compete for the places of the next generation."""
    subsets = judge.allowance(max(_SUBSETS_FOR_A_COLUMN * len(judge.free), 5 * _POPULATION))
    size = int(np.clip(subsets // _FEWEST_GENERATIONS, _SMALLEST_POPULATION, _POPULATION))
    population = judge.all([random_subset(judge) for _ in range(size)])
    judge.note("generation 0", best_of(population))
    for generation in range(1, 2 * subsets // size):
        known = len(judge.seen)
        if known >= subsets:
            return
        children = judge.all([_child(judge, population) for _ in range(size)])
        everyone = dict.fromkeys([*population, *children])
        population = sorted(everyone, key=lambda own: own.standing, reverse=True)[:size]
        judge.note(f"generation {generation}", population[0])
        if len(judge.seen) == known:
            return
