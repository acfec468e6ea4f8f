"""Estimates while a team works through its referrals, the best first."""

import numpy as np
import pytest
from scipy.special import expit, logit


@pytest.fixture(scope="module")
def worked(watch, model, later):
    """For several batches: the result with the best fifth closed, and that with all closed.

    Each batch has its own true slope on the model's log-odds, which no model gets exactly right.
    """
    pairs, random = [], np.random.default_rng(0)
    for part in range(12):
        worklist = model.score(later[part % 4 :: 4], reasons="none")
        log_odds = random.normal(1, 0.3) * (logit(worklist["fraud_probability"]) + 1) - 1.3
        worklist["fraud"] = np.where(random.random(len(worklist)) < expit(log_odds), "Yes", "No")
        best = worklist["fraud_rank"] <= worklist["refer"].sum() / 5
        closed = (best, worklist["refer"])
        pairs.append([watch(worklist.assign(fraud=worklist["fraud"].where(c))) for c in closed])
    return pairs


@pytest.mark.parametrize("figure", ["frauds_caught", "saving"])
def test_working_best_first_does_not_inflate_the_estimate(worked, figure):
    pairs = [(early["delivered"][figure], final["counted"][figure]) for early, final in worked]
    errors = [estimate["value"] - truth for estimate, truth in pairs]
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert np.mean([got["low"] <= truth <= got["high"] for got, truth in pairs]) >= 0.75


def test_the_verdict_rests_on_the_estimate_for_all_referrals(worked):
    for early, _ in worked:
        precision, counted = early["delivered"]["precision"]["value"], early["counted"]
        assert precision < counted["frauds_caught"] / counted["referrals_closed"]
        assert f"is {precision:.1%}," in early["verdict"]["reason"]
