"""Links, search and erasure agree on which values are the same."""

from pathlib import Path

import pytest

from claimsift.desk.erasing.erasure import Claimant, preview
from claimsift.desk.intake import post_claims
from claimsift.desk.search import search
from claimsift.desk.verification import verify
from claimsift.errors import InputError
from claimsift.links.linking import Link
from claimsift.links.recording import identifying_hashes

from .sample import records
from .test_saved_stores import saved_claims

RELEASED_MODEL = Path(__file__).parents[1] / "formats" / "2" / "links-and-text.claimsift"


def erased_by(store, column, value):
    return list(preview(store, Claimant(values=[(column, value)])).reasons)


def found_by(store, text):
    return sorted(claim.id for claim in search(store, text).items)


def test_a_posted_array_is_several_values(linked_desk, new_claims):
    first, second = records(new_claims[:2])
    first |= {"claim_id": "A", "phone": ["0161 496 0001", "0161 496 0002"]}
    second |= {"claim_id": "B", "phone": "+44 161 496 0002 (work)"}
    assert "A" in post_claims(linked_desk, [first, second], "feed")[1]["linked_claims"]
    assert found_by(linked_desk, "01614960002") == ["A", "B"]
    assert erased_by(linked_desk, "phone", "0161 496 0001") == ["A"]
    assert not verify(linked_desk).differences


@pytest.mark.parametrize("released", [False, True])
def test_erasing_an_address_spares_one_with_other_numbers(
    new_desk, tmp_path, linked_model, new_claims, released
):
    store = new_desk(tmp_path / "desk.db", RELEASED_MODEL if released else linked_model)
    first, second = saved_claims()[:2] if released else records(new_claims[:2])
    first |= {"claim_id": "A", "address": "4-56 Kirk Wynd", "ip": "172.16.111.21"}
    second |= {"claim_id": "B", "address": "45-6 Kirk Wynd", "ip": "172.161.11.21"}
    post_claims(store, [first, second], "feed")
    assert erased_by(store, "address", "4/56 KIRK WYND") == ["A"]
    assert erased_by(store, "ip", "172.161.11.21") == ["B"]


def test_erasing_a_phone_spares_the_same_digits_in_another_country(linked_desk, new_claims):
    phones = {"A": "+47 412 34 567", "B": "+45 41 23 45 67", "C": "0047 41234567"}
    claims = [
        claim | {"claim_id": claim_id, "mobile": phone}
        for claim, (claim_id, phone) in zip(records(new_claims[:3]), phones.items(), strict=True)
    ]
    post_claims(linked_desk, claims, "feed")
    assert erased_by(linked_desk, "mobile", "+4741234567") == ["A", "C"]


def test_a_hash_that_two_addresses_share_identifies_neither():
    released = Link(name="address", columns=("address",))
    assert len(identifying_hashes(released, "4-56 Kirk Wynd", "key")) == 0
    assert len(identifying_hashes(released, "4 Kirk Wynd; GB29 NWBK 6016 1331", "key")) == 2


def test_a_placeholder_in_any_language_erases_nobody(linked_desk, new_claims):
    post_claims(linked_desk, records(new_claims[:2].assign(address="wird nachgereicht")), "feed")
    with pytest.raises(InputError, match="placeholder"):
        erased_by(linked_desk, "address", "wird nachgereicht")


def test_a_plate_is_found_with_or_without_its_district_gap(sqlite_desk, new_claims):
    claims = new_claims[:2].assign(claim_id=["A", "B"], plate=["HH-A 77", "H-HA 77"])
    post_claims(sqlite_desk, records(claims), "feed")
    assert found_by(sqlite_desk, "hh a 77") == ["A"]
    assert found_by(sqlite_desk, "HHA77") == ["A", "B"]
