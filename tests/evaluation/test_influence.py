import numpy as np
import pytest

from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.variance import auc_influence, average_precision_influence, design_effect


@pytest.mark.parametrize(
    ("figure", "influence"),
    [("auc", auc_influence), ("average_precision", average_precision_influence)],
)
def test_influence_is_the_change_from_weighting_a_claim_a_little_more(figure, influence):
    random = np.random.default_rng(0)
    fraud, weight = random.random(60) < 0.3, random.uniform(0.5, 20, 60)
    score = (fraud + random.normal(size=60)).round(1)
    value = getattr(gains_curve(score, fraud, weight), figure)
    nudged = [
        getattr(gains_curve(score, fraud, weight * (1 + 1e-6 * e)), figure) for e in np.eye(60)
    ]
    changes = (np.array(nudged) - value) / 1e-6
    assert influence(score, fraud, weight) == pytest.approx(changes, abs=1e-6)


def test_the_design_effect_is_the_size_of_groups_that_act_as_one():
    groups = np.random.default_rng(0).normal(size=3_000)
    pairs = np.array(
        [(3 * g + a, 3 * g + b) for g in range(1_000) for a, b in ((0, 1), (0, 2), (1, 2))]
    ).T
    assert design_effect(groups[:1_000].repeat(3), pairs) == pytest.approx(3)
    assert 1 <= design_effect(groups, pairs) < 1.1
