import numpy as np
from numpy.testing import assert_array_equal

from claimsift.reading.columns.target import read_target


def test_claims_without_an_outcome_are_reported_and_not_taken_as_honest(text_table):
    table = text_table(fraud=["Yes", "No", "", "No", "Pending"])
    target = read_target(table, "fraud", unlabelled=["Pending"])
    assert_array_equal(target.outcome, [1, 0, np.nan, 0, np.nan])
    (notice,) = target.notices
    assert notice.code == "unlabelled-claims"
    assert notice.evidence == {"claims": 2}


def test_a_fully_labelled_target_has_no_finding(text_table):
    assert read_target(text_table(fraud=["Yes", "No", "No"]), "fraud").notices == ()
