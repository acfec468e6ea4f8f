import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.errors import InputError
from claimsift.reading.cells import limits
from claimsift.reading.columns.target import read_outcomes, read_target
from claimsift.reading.sources.reader import read_table

SPELLINGS = [
    "Yes/No",
    "Y/N",
    "1/0",
    "1.0/0.0",
    "true/false",
    "T/F",
    "Sì/No",
    " yes / NO ",
    "Ja/Nein",
]


def text_table(**columns):
    return read_table(pa.table(columns))


@pytest.mark.parametrize("pair", SPELLINGS)
def test_yes_is_fraud_even_where_it_is_commoner(pair):
    yes, no = pair.split("/")
    table = text_table(fraud=[yes, no, yes])
    target = read_target(table, "Fraud")
    assert target.outcome.tolist() == [1, 0, 1]
    assert target.positive == yes.strip().removesuffix(".0")
    assert read_outcomes(table, "fraud", "Y", "N").tolist() == [1, 0, 1]


@pytest.mark.parametrize(("rare", "common"), [("Refused", "Paid"), ("2", "1"), ("F", "N")])
def test_otherwise_the_rarer_value_is_fraud(rare, common):
    target = read_target(text_table(y=[common, rare, common]), "y")
    assert (target.positive, target.negative) == (rare, common)
    assert [notice.code for notice in target.notices] == ["positive-assumed"]


def test_blanks_are_counted_and_never_honest():
    target = read_target(text_table(y=["Y", "no", "", "?", "-1.0", "yes"]), "y", None, ["-1"])
    assert_array_equal(target.outcome, [1, 0, np.nan, np.nan, np.nan, 1])
    assert target.notices[-1].evidence == {"claims": 3}


@pytest.mark.parametrize(
    ("cells", "positive", "cause"),
    [
        (["No", "No", "Yes", "Pending"], None, 'unlabelled="Pending"'),
        (["0", "1", "-1", "-1"], None, 'unlabelled="-1"'),
        (["No", "No", ""], None, "has 1 value "),
        (["", ""], None, "has 0 values"),
        (["A", "B"], None, "`positive`"),
        (["No", "Yes"], "Maybe", 'no value "Maybe"'),
        (list("abcdefgh"), None, "`target`"),
        (
            ["No", "No", "No", "Staged", "Staged", "Inflated"],
            None,
            r'Hint: to predict .*task="class"',
        ),
        (["No", "No", "Yes", "Confirmed"], None, r'Hint: to predict .*task="class"'),
        (
            [f"{cents / 100}" for cents in range(30)],
            None,
            r'Hint: to predict an amount, pass task="number"',
        ),
    ],
)
def test_a_target_that_is_not_two_clear_values(cells, positive, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_target(text_table(y=cells), "y", positive)
    assert refusal.value.column == "y"


def test_a_chosen_positive_holds_in_later_files():
    target = read_target(text_table(valid=["Yes", "No", "Yes"]), "valid", "no")
    assert target.outcome.tolist() == [0, 1, 0]
    later = text_table(valid=["0", "1"])
    assert read_outcomes(later, "valid", target.positive, target.negative).tolist() == [1, 0]


def test_later_outcomes_may_be_of_one_class_or_none():
    assert read_outcomes(text_table(y=["paid"]), "y", "Refused", "Paid").tolist() == [0]
    assert np.isnan(read_outcomes(text_table(y=["", ""]), "y", "Yes", "No")).all()
    with pytest.raises(InputError, match='unlabelled="Open"') as refusal:
        read_outcomes(text_table(y=["No", "Open"]), "y", "Yes", "No")
    assert refusal.value.row == 1


def test_an_amount_to_predict_may_have_more_values_than_a_category():
    rows = np.arange(limits.CATEGORIES + 1)
    claims = pd.DataFrame({"witnesses": rows % 4, "cost": rows + 0.5})
    dataset = load_dataset(claims, ClaimSettings(target="cost", task="number"))
    assert np.array_equal(dataset.target.values, claims["cost"])
