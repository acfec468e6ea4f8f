import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.evaluation.money import Money
from claimsift.reading.cells.table import ReadOptions
from claimsift.scoring.worklist.worklist import WorklistOptions, score_claims


@pytest.mark.parametrize("use", [{}, {"drop": ["amount"]}], ids=["an input", "no input"])
def test_an_odd_amount_is_named_and_counts_as_the_largest_in_training(portfolio, tmp_path, use):
    history, later = (part.claims[["amount", "fault", "cover", "fraud"]] for part in portfolio)
    money = {"amount": "amount", "review_cost": 100}
    model = claimsift.train(history, "fraud", model="logistic", jobs=1, **money, **use)
    largest = history["amount"].max()
    claims = later.head(200).copy()
    claims.iloc[:4, 0] = [9_999_999, -9_999_999, 1.2 * largest, np.nan]
    claims.to_csv(file := tmp_path / "new.csv", index=False)

    worklist = score_claims(model, file, ReadOptions(), WorklistOptions())
    [odd] = [notice for notice in worklist.notices if notice.code == "odd-amounts"]
    assert odd.severity == "warning"
    assert odd.message.endswith(": 9,999,999 in row 2, -9,999,999 in row 3.")
    [(_, assessment)] = worklist.assessments(novelties=True)
    codes = {row: [notice.code for notice in found] for row, found in assessment.notices.items()}
    assert {row for row in codes if "odd-amounts" in codes[row]} == {0, 1}

    scored = pd.concat(batch.to_pandas() for batch in worklist.batches()).head(3)
    at_stake = scored["fraud_probability"] * [largest, 0, 1.2 * largest]
    assert scored["expected_saving"].tolist() == pytest.approx((at_stake - 100).tolist())
    assert scored["refer"].tolist() == [True, False, True]


def test_a_refund_loses_only_the_review_cost():
    money = Money(review_cost=100, fraud_cost=5_000)
    assert money.saving(np.array([0.5, 1.0]), np.array([-4e3, -1.0])).tolist() == [-100, -100]
