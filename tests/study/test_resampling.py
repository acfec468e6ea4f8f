"""Leave-one-out, and bias against variance, held to values that are known."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from claimsift.dataset.labelled import LabelledClaims
from claimsift.models.family import Candidate
from claimsift.study.bias_variance import decompose
from claimsift.study.leave_one_out import BATCHES, left_out_decisions
from claimsift.study.overlap_squares import draw_points


def test_a_small_table_is_decomposed_as_by_arithmetic():
    predicted = np.array([[0.2, 0.9], [0.4, np.nan], [0.6, 0.5]])
    parts = decompose(predicted, np.array([False, True]), np.array([3.0, 1.0]))
    assert (parts.error, parts.bias, parts.variance) == pytest.approx((0.1725, 0.1225, 0.05))


def test_known_bias_noise_and_variance_are_found_from_only_three_fits():
    random = np.random.default_rng(0)
    fraud, predicted = random.random(200_000) < 0.2, random.normal(0.3, 0.15, (3, 200_000))
    parts = decompose(predicted, fraud, np.ones(200_000))
    assert parts.variance == pytest.approx(0.15**2, rel=0.01)
    assert parts.bias == pytest.approx(0.1**2 + 0.2 * 0.8, rel=0.01)


def test_each_claim_is_judged_by_a_fit_without_it_or_its_copy():
    points = draw_points("normal", 0.6, 20, 10, np.random.default_rng(0))
    copied = np.r_[np.arange(30), 0, 25]
    sample = points.take(copied)
    claims = LabelledClaims(sample, np.arange(32), copied, np.ones(32))
    found = {}
    for batch in range(BATCHES):
        rows, values, _ = left_out_decisions(claims, Candidate("lda"), 0, batch)
        found |= dict(zip(rows, values, strict=True))
    assert sorted(found) == list(range(32))
    peer = LinearDiscriminantAnalysis("lsqr", priors=[1 - sample.fraud_rate, sample.fraud_rate])
    values = sample.features.values
    for row, value in found.items():
        rest = values[copied != copied[row]]
        peer.fit(rest, sample.fraud[copied != copied[row]])
        within = values[row].clip(rest.min(axis=0), rest.max(axis=0))
        assert value == pytest.approx(peer.decision_function([within])[0], abs=1e-3)
