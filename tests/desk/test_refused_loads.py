import pandas as pd
import pytest

import claimsift
from claimsift.desk.intake import load_claims
from claimsift.errors import InputError

from .sample import everything


@pytest.fixture
def claims(new_claims):
    return new_claims[:150].assign(amount=pd.to_numeric(new_claims["amount"][:150]))


@pytest.fixture
def blank_input(claims, plain_model):
    importance = claimsift.load(plain_model).facts.importance
    name = max(importance.keys() & {"fault", "cover", "police_report"}, key=importance.get)
    return claims.assign(**{name: None})


def assert_refused(desk, claims, message):
    before = everything(desk)
    with pytest.raises(InputError, match=message):
        load_claims(desk, claims, "ann")
    assert everything(desk) == before


def test_a_load_without_an_important_input_stores_nothing(sqlite_desk, blank_input):
    assert_refused(sqlite_desk, blank_input, "is blank in all 150 claims")


def test_a_load_in_pence_neither_adds_nor_changes_claims(linked_desk, claims):
    in_pence = claims.assign(amount=claims["amount"] * 100)
    assert_refused(linked_desk, in_pence, '"amount" is far higher')
    load_claims(linked_desk, claims, "ann")
    assert_refused(linked_desk, in_pence, '"amount" is far higher')


def test_a_load_in_two_currencies_stores_nothing(linked_desk, claims):
    assert_refused(linked_desk, claims[:2].assign(amount=["£5", "€6"]), "cannot be compared")


def test_stored_claims_may_come_again_without_a_column(sqlite_desk, claims, blank_input):
    load_claims(sqlite_desk, claims, "ann")
    before = everything(sqlite_desk)["versions"]
    load_claims(sqlite_desk, blank_input, "ann")
    assert everything(sqlite_desk)["versions"] == before
