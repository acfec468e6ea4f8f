import pandas as pd
import pytest

from claimsift.desk.intake import load_claims
from claimsift.desk.photos.checker import FileChecker
from claimsift.desk.photos.decoder import Decoder

from ..sample import add_person, records


@pytest.fixture(scope="session")
def shared_decoder():
    """One decoding process for all tests, since it takes a second to start."""
    decoder = Decoder()
    yield decoder
    decoder.stop()


@pytest.fixture
def claim(new_claims):
    """Makes a harmless claim, dated to a day of January."""
    template = records(new_claims[:1])[0]

    def make(claim_id, day, **fields):
        own = {"policyholder": f"P-{claim_id}", "phone": None, "account": None, "address": None}
        dated = {"claim_id": claim_id, "claim_date": f"2026-01-{day:02}", "amount": 300}
        return template | own | {"garage": None} | dated | fields

    return make


@pytest.fixture
def store(linked_desk, claim):
    """The claims A to D, of which the model has referred none. D is the latest, and came first."""
    add_person(linked_desk, "mia", "manager")
    add_person(linked_desk, "ian")
    add_person(linked_desk, "ivy")
    claims = [claim("D", 20), claim("A", 5), claim("B", 10), claim("C", 15)]
    load_claims(linked_desk, pd.DataFrame(claims), "mia")
    return linked_desk


@pytest.fixture
def checker(store, shared_decoder):
    return FileChecker(store, shared_decoder)
