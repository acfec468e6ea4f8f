"""With only two periods, each half of the later one is judged by choices made on the other."""

import numpy as np

import claimsift
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims


def test_a_text_can_be_learned_from_two_periods():
    claims = with_rings(make_claims(1_200, 0), 0, share=0.08).claims
    claims = claims[["amount", "fault", "description", "fraud"]]
    claims = claims.assign(year=np.repeat([2024, 2025], len(claims) // 2))
    settings = {"time": "year", "text": "description", "model": "logistic", "jobs": 1}
    assert claimsift.train(claims, "fraud", **settings).expected["auc"].value > 0.6
