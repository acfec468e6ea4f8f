"""The random weeks at a desk again, in two books that have the same claim ids and people."""

from dataclasses import replace

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import initialize, invariant, rule, run_state_machine_as_test

from claimsift.desk.backup import back_up
from claimsift.desk.storage.store import store_address

from ..sample import add_book
from ..test_ledger_rules import IDS, Desk, new_locations, versions  # noqa: F401
from .people import BILL, WILLIAM, claimant
from .test_ledger_rules import PERSON_OF, models  # noqa: F401

# What the machine knows of the book that it works on.
OF_A_BOOK = ("book", "expected", "erased", "capacity", "referrals")


def person_of(claim_id):
    return BILL if PERSON_OF[claim_id] == WILLIAM else PERSON_OF[claim_id]


def frauds_of_person(expected, claim_id):
    return {
        other_id
        for other_id, other in expected.items()
        if other.outcome == "fraud" and person_of(other_id) == person_of(claim_id)
    }


class DeskWithBooks(Desk):
    """Each step works on one book. `other` has what is expected of the other book."""

    def __init__(self, location, template):
        self.book = "default"
        self.other = {"book": "home", "expected": {}, "erased": set(), "capacity": None}
        self.other["referrals"] = set()
        super().__init__(location, template)

    def open(self):
        return super().open().in_book(self.book)

    def source(self):
        return replace(store_address(self.location), book=self.book)

    def row(self, claim_id, version, report):
        return super().row(claim_id, version, report) | claimant(PERSON_OF[claim_id])

    def frauds_in_this_book(self, claim_id):
        of_person = frauds_of_person(self.expected, claim_id) - {claim_id}
        return super().frauds_linked_to(claim_id) | of_person

    def frauds_linked_to(self, claim_id):
        elsewhere = frauds_of_person(self.other["expected"], claim_id)
        return self.frauds_in_this_book(claim_id) | elsewhere

    @initialize(version=versions)
    def start_with_a_fraud(self, version):
        for _ in range(2):
            self.post(dict.fromkeys(IDS[:5], (version, None)))
            self.change_book()
        self.decide(0, "fraud")

    @rule()
    def change_book(self):
        for name in OF_A_BOOK:
            own = getattr(self, name)
            setattr(self, name, self.other[name])
            self.other[name] = own
        self.store = self.store.in_book(self.book)

    @invariant()
    def the_other_book_follows_the_rules_too(self):
        self.change_book()
        self.the_desk_follows_the_rules()
        for claim in self.stored(list(self.expected)):
            if claim.case and claim.case.linked_book:
                assert claim.case.linked_book == self.other["book"]
                assert claim.case.linked_to in frauds_of_person(self.other["expected"], claim.id)
            elif claim.case and claim.case.linked_to:
                assert claim.case.linked_to in self.frauds_in_this_book(claim.id)
        self.change_book()


@pytest.mark.slow
def test_books_follow_their_rules_whatever_happens(
    new_desk,
    location,
    new_locations,  # noqa: F811
    models,  # noqa: F811
    naming,
):
    first_desk = new_desk(location, models[0])
    add_book(first_desk, "home", models[1])

    def new_machine():
        back_up(first_desk, place := next(new_locations), "manager")
        return DeskWithBooks(place, naming(1))

    chosen = settings(max_examples=3, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(new_machine, settings=chosen)
