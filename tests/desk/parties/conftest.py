import io

import pandas as pd
import pytest

from claimsift.demo.exports import as_exported
from claimsift.demo.people import PARTIES, with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims

from ..sample import MONEY, saved_model
from .people import DETAILS

IDLE = ["sex", "make", "vehicle_age", "channel", "handler", "garage", "account"]
SETTINGS = {"id": "claim_id", "outcome_date": "closed", "link": ["policyholder", "phone"]}


@pytest.fixture(scope="session")
def people_book():
    """Earlier claims with their outcomes, and later ones without, all as text."""
    ringed = with_rings(make_claims(1_500, 3, fraud_rate=0.12, drift=0), 3, share=0.1)
    parts = with_people(ringed, 3, varying_share=1).split()
    texts = (as_exported(part.claims, median_days=30).to_csv(index=False) for part in parts)
    history, later = (
        pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False).drop(columns=IDLE)
        for text in texts
    )
    return history, later.drop(columns=["fraud", "closed"])


@pytest.fixture(scope="session")
def party_model(people_book, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parties")
    return saved_model(people_book[0], folder, parties=PARTIES, **SETTINGS, **MONEY)


@pytest.fixture(scope="session")
def next_model(people_book, tmp_path_factory):
    """It has other training claims, and so other hashes and weights, and its roles are reversed."""
    folder = tmp_path_factory.mktemp("next")
    return saved_model(people_book[0][100:], folder, parties=PARTIES[::-1], **SETTINGS, **MONEY)


@pytest.fixture
def store(new_desk, location, party_model):
    return new_desk(location, party_model)


@pytest.fixture
def naming(people_book):
    """Makes claim N1, N2 and so on, on that day of a month, with only the given parties."""
    blank = people_book[1].iloc[0].to_dict() | dict.fromkeys(DETAILS, "")

    def make(day, *parties, **cells):
        own = {
            "claim_id": f"N{day}",
            "policyholder": f"Q{day}99",
            "claim_date": f"2026-01-{day:02}",
        }
        return (
            blank | own | {name: cell for party in parties for name, cell in party.items()} | cells
        )

    return make
