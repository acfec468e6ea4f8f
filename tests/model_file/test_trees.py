import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.scoring.model_file.scorers.trees import Trees
from claimsift.scoring.model_file.terms import BLANK_BIN


def grow(random, leaves):
    """A random tree as nested tuples: (node, left, right), or (node,) for a leaf."""
    if leaves == 1:
        return ((-1, 0, False, random.normal()),)
    node = (random.integers(4), random.integers(-1, 12), random.random() < 0.5, random.normal())
    left = random.integers(1, leaves)
    return node, grow(random, left), grow(random, leaves - left)


def preorder(tree):
    return [tree[0], *(node for child in tree[1:] for node in preorder(child))]


def walk(tree, claim, parts):
    (column, last_left, blank_left, value), *children = tree
    if not children:
        return value
    goes_left = blank_left if claim[column] == BLANK_BIN else claim[column] <= last_left
    child = children[0 if goes_left else 1]
    parts[column] += child[0][3] - value
    return walk(child, claim, parts)


def scorer_of(nodes):
    names = ("column", "last_left", "blank_left", "value")
    return Trees(**dict(zip(names, map(np.array, zip(*nodes, strict=True)), strict=True)))


@given(st.integers(0, 10_000), st.lists(st.integers(1, 150), min_size=1, max_size=4))
def test_masks_reach_the_leaves_that_walking_reaches(seed, sizes):
    random = np.random.default_rng(seed)
    trees = [grow(random, leaves) for leaves in sizes]
    scorer = scorer_of([node for tree in trees for node in preorder(tree)])
    claims = random.choice([*range(14), 254, BLANK_BIN], (30, 4)).astype(float)
    parts = np.zeros(claims.shape)
    walked = [sum(walk(tree, *pair) for tree in trees) for pair in zip(claims, parts, strict=True)]
    assert scorer.score(claims) == pytest.approx(walked)
    assert scorer.explain(claims, np.eye(4), claims[0]) == pytest.approx(parts, abs=1e-4)


def test_half_a_tree_is_refused():
    with pytest.raises(ValueError, match="whole trees"):
        scorer_of(preorder(grow(np.random.default_rng(0), 5))[:-1])
