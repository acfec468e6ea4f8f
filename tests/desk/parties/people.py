"""People for the tests of parties, and a look at who the desk takes for one."""

from claimsift.demo.people import PARTIES
from claimsift.desk.parties.references import (
    PartyReference,
    find_mention,
    mentions_of_parties,
)

DETAILS = sorted({name for role in PARTIES for name in role["fields"].values()})
# Each is a name, a birth date and an address.
WILLIAM = ("William Quennell", "1961-03-14", "7 Larchmount Road")
BILL = ("Bill Quennell", "14/03/1961", "7 Larchmount Rd")
NAMESAKE = ("William Quennell", "1988-11-02", "90 Ferrybridge Lane")
ALIAS = ("Victor Ashgrove", "1970-07-21", "3 Tannery Close")
ZOE = ("Zoe Brackenridge", "1979-05-30", "41 Kestrel Avenue")


def claimant(person):
    return dict(zip(("claimant_name", "claimant_birth_date", "address"), person, strict=True))


def witness(person):
    return dict(zip(("witness_name", "witness_birth_date", "witness_address"), person, strict=True))


def of(claim_id, role="claimant", position=0):
    return PartyReference(claim_id, role, position)


def claims_of(store, claim_id, role="claimant", position=0):
    """The ids of the stored claims that name the party who has this role in this claim."""
    with store.reading() as connection:
        party = find_mention(connection, of(claim_id, role, position)).party
        return {mention.claim_id for mention in mentions_of_parties(connection, [party])}
