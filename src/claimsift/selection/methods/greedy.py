"""Searches that always take the best step on offer."""

from claimsift.selection.judge import Judge
from claimsift.selection.showing import Showing, Subset, best_of

# Some columns help only together, so forward goes this many steps past its last clear gain.
_PATIENCE = 2


def move_name(judge: Judge, before: Subset, after: Subset) -> str:
    names = judge.sample.features.names
    moves = [f"add {names[own]}" for own in after.columns if own not in before.columns]
    moves += [f"drop {names[own]}" for own in before.columns if own not in after.columns]
    return ", ".join(moves)


def random_subset(judge: Judge) -> Subset:
    """Each column by the toss of a coin, and never none."""
    heads = judge.random.random(len(judge.free)) < 0.5
    heads[judge.random.integers(len(heads))] |= not heads.any()
    return judge.subset(column for column, head in zip(judge.free, heads, strict=True) if head)


def _step(judge: Judge, current: Showing, to: Showing) -> Showing:
    judge.note(move_name(judge, current.subset, to.subset), to)
    return to


def start_at(judge: Judge, *subsets: Subset) -> Showing:
    """The best of these. A budget always allows one subset."""
    start = best_of(judge.all(subsets))
    judge.note("start", start)
    return start


def forward(judge: Judge) -> None:
    """From no column, add the one that helps most."""
    current = leader = start_at(judge, judge.subset([]))
    while len(current.subset) - len(leader.subset) < _PATIENCE:
        absent = [column for column in judge.free if column not in current.subset.columns]
        larger = judge.all(current.subset.flipped([column]) for column in absent)
        if not larger:
            return
        current = _step(judge, current, best_of(larger))
        if current.advantage(leader, judge.bar) > 0:
            leader = current


def backward(judge: Judge) -> None:
    """From all columns, drop the one that is missed least, until every one is clearly missed."""
    current = start_at(judge, judge.subset(judge.free))
    while len(current.subset) > 1:
        tried = judge.all(current.subset.flipped([own]) for own in judge.chosen(current.subset))
        smaller = [own for own in tried if own.advantage(current, judge.bar) > 0]
        if not smaller:
            return
        current = _step(judge, current, best_of(smaller))


def hill_climbing(judge: Judge) -> None:
    """From a random subset, add or drop the column that gains most, up to a peak."""
    current = start_at(judge, random_subset(judge))
    visited = {current}
    while True:
        near = judge.all(current.subset.flipped([column]) for column in judge.free)
        better = [o for o in near if o not in visited and o.advantage(current, judge.bar) > 0]
        if not better:
            return
        current = _step(judge, current, best_of(better))
        visited.add(current)
