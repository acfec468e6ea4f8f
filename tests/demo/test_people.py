import numpy as np
import pytest

from claimsift.demo.insurer import simulate_insurer
from claimsift.demo.people import PARTIES, with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims


@pytest.fixture(scope="module")
def ringed():
    return with_rings(make_claims(6_000), share=0.05)


@pytest.fixture(scope="module")
def book(ringed):
    return with_people(ringed)


def test_people_change_no_outcome_and_repeat_with_the_seed(ringed, book):
    assert book.claims["fraud"].equals(ringed.claims["fraud"])
    assert book.claims.equals(with_people(ringed).claims)


def test_honest_people_include_namesakes_spouses_and_sons(book):
    honest = book.claims.assign(person=book.claimant)[book.ring < 0]
    honest["surname"] = honest["claimant_name"].str.split().str[-1]

    def shared_by_two(*columns):
        return (honest.groupby(list(columns))["person"].nunique() > 1).sum()

    sons = shared_by_two("claimant_name", "address")
    assert sons > 10
    assert shared_by_two("claimant_name") > 3 * sons
    assert shared_by_two("surname", "address") > 3 * sons


def test_a_varying_ring_repeats_its_people_but_seldom_their_details(book):
    claims, people = book.claims[book.varies], book.claimant[book.varies]
    assert claims["policyholder"].is_unique
    assert claims["phone"].str.replace(" ", "").str[-10:].nunique() > 0.85 * len(claims)
    assert claims["claimant_name"].nunique() > 1.3 * len(set(people))
    assert len(set(people)) < 0.6 * len(claims)
    assert np.isin(book.witness[book.varies], people).mean() > 0.5


def test_the_insurer_has_the_columns_of_its_parties():
    columns = {name for role in PARTIES for name in role["fields"].values()}
    assert columns <= set(simulate_insurer(200, people=True).claims)
