"""Searches that always take the best step on offer."""

from claimsift.selection.judge import Judge
from claimsift.selection.subsets import Subset, SubsetScore, best_of

# Some columns help only together, so forward goes this many steps past its last clear gain.
_PATIENCE = 2


def move_name(judge: Judge, before: Subset, after: Subset) -> str:
    names = judge.sample.features.names
    moves = [f"add {names[column]}" for column in after.columns if column not in before.columns]
    moves += [f"drop {names[column]}" for column in before.columns if column not in after.columns]
    return ", ".join(moves)


def random_subset(judge: Judge) -> Subset:
    """Each column by the toss of a coin, and never none."""
    heads = judge.random.random(len(judge.free)) < 0.5
    heads[judge.random.integers(len(heads))] |= not heads.any()
    return judge.subset(column for column, head in zip(judge.free, heads, strict=True) if head)


def _step(judge: Judge, current: SubsetScore, to: SubsetScore) -> SubsetScore:
    judge.record(move_name(judge, current.subset, to.subset), to)
    return to


def start_at(judge: Judge, *subsets: Subset) -> SubsetScore:
    """Start from the best of these subsets. A budget always allows one."""
    start = best_of(judge.score_all(subsets))
    judge.record("start", start)
    return start


def forward(judge: Judge) -> None:
    """From no column, add the one that helps most."""
    current = leader = start_at(judge, judge.subset([]))
    while len(current.subset) - len(leader.subset) < _PATIENCE:
        absent = [column for column in judge.free if column not in current.subset.columns]
        larger = judge.score_all(current.subset.flipped([column]) for column in absent)
        if not larger:
            return
        current = _step(judge, current, best_of(larger))
        if current.penalised_z(leader, judge.threshold) > 0:
            leader = current


def backward(judge: Judge) -> None:
    """From all columns, drop the one that is missed least, until every one is clearly missed."""
    current = start_at(judge, judge.subset(judge.free))
    while len(current.subset) > 1:
        tried = judge.score_all(
            current.subset.flipped([column]) for column in judge.chosen(current.subset)
        )
        smaller = [score for score in tried if score.penalised_z(current, judge.threshold) > 0]
        if not smaller:
            return
        current = _step(judge, current, best_of(smaller))


def hill_climbing(judge: Judge) -> None:
    """From a random subset, add or drop the column that gains most, up to a peak."""
    current = start_at(judge, random_subset(judge))
    visited = {current}
    while True:
        near = judge.score_all(current.subset.flipped([column]) for column in judge.free)
        better = [
            score
            for score in near
            if score not in visited and score.penalised_z(current, judge.threshold) > 0
        ]
        if not better:
            return
        current = _step(judge, current, best_of(better))
        visited.add(current)
