"""Searches that try one random move at a time, and sometimes take a worse subset.

A move's gain is in standard errors, less a penalty for an added column. So one temperature
suits every criterion, and the walk drifts towards small subsets.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from scipy.special import expit

from claimsift.models.family import Candidate
from claimsift.models.registry import FAMILIES
from claimsift.selection.judge import Judge
from claimsift.selection.methods.greedy import move_name, random_subset, start_at
from claimsift.selection.subsets import Subset, SubsetScore

_STARTS = 16
_HOT, _COLD, _STEADY = 1.5, 0.1, 0.5
_SUBSETS_FOR_A_COLUMN = 10
# A cold walk mostly meets subsets that it has judged. Those cost no fit, but must end too.
_MOVES_FOR_A_SUBSET = 3
_C_FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_C_MOVES, _SWAPS = 0.15, 0.2


def acceptance(gain: float, temperature: float) -> float:
    """The chance of taking a move: 1 / (1 + e^(−gain / temperature))."""
    return float(expit(gain / temperature))


def _ladder(candidate: Candidate) -> list[Candidate]:
    """The candidate at rising values of C, or alone if it has no such setting."""
    family = FAMILIES.get(candidate.model)
    if family is None or "C" not in family.parameters:
        return [candidate]
    cost = candidate.settings.get("C", family.parameters["C"].default)
    costs = [float(f"{cost * factor:.6g}") for factor in _C_FACTORS]
    return [replace(candidate, settings={**candidate.settings, "C": cost}) for cost in costs]


def _columns_in_turn(judge: Judge) -> Iterator[int]:
    """The free columns without end, shuffled for each pass, so that none is left untried."""
    while True:
        yield from judge.random.permutation(judge.free).tolist()


def _neighbour(
    judge: Judge, subset: Subset, ladder: Sequence[Candidate], columns: Iterator[int]
) -> Subset:
    if len(ladder) > 1 and judge.random.random() < _C_MOVES:
        rung = ladder.index(subset.candidate)
        near = [*ladder[max(rung - 2, 0) : rung], *ladder[rung + 1 : rung + 3]]
        return replace(subset, candidate=near[judge.random.integers(len(near))])
    column, present = next(columns), judge.chosen(subset)
    if column not in present and present and judge.random.random() < _SWAPS:
        return subset.flipped([column, judge.random.choice(present)])
    return subset.flipped([column])


def _walk(
    judge: Judge,
    current: SubsetScore,
    ladder: Sequence[Candidate],
    temperature_at: Callable[[float], float],
) -> None:
    subsets = judge.allowance(_SUBSETS_FOR_A_COLUMN * len(judge.free))
    moves = _MOVES_FOR_A_SUBSET * min(subsets, len(ladder) * 2 ** len(judge.free))
    before, columns = len(judge.seen), _columns_in_turn(judge)
    for move in range(moves):
        progress = max((len(judge.seen) - before) / subsets, move / moves)
        subset = _neighbour(judge, current.subset, ladder, columns)
        if progress >= 1 or (tried := judge.score_one(subset)) is None:
            return
        temperature = temperature_at(progress)
        chance = acceptance(tried.penalised_z(current, judge.threshold), temperature)
        accepted = judge.random.random() < chance
        name = move_name(judge, current.subset, subset) or "change C"
        judge.record(name, tried, temperature=temperature, accepted=accepted)
        current = tried if accepted else current


def stochastic_hill_climbing(judge: Judge) -> None:
    """Walk from a random subset, at one temperature."""
    _walk(judge, start_at(judge, random_subset(judge)), [judge.candidate], lambda _: _STEADY)


def annealing(judge: Judge) -> None:
    """Walk from the best of 16 random subsets, while cooling. C is searched too."""
    ladder = _ladder(judge.candidate)
    first = ladder[_C_FACTORS.index(1) if len(ladder) > 1 else 0]
    starts = [replace(random_subset(judge), candidate=first) for _ in range(_STARTS)]
    _walk(judge, start_at(judge, *starts), ladder, lambda done: _HOT * (_COLD / _HOT) ** done)
