"""The random weeks at a desk again, with people who are merged, split and erased."""

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule, run_state_machine_as_test

import claimsift
from claimsift.desk.backup import back_up
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.parties import decisions
from claimsift.scoring.history import with_own_history
from claimsift.scoring.model_file.storage import save_model

from ..sample import install_model
from ..test_ledger_rules import IDS, Desk, new_locations, positions, versions  # noqa: F401
from .people import ALIAS, BILL, NAMESAKE, WILLIAM, ZOE, claimant, claims_of, of

# Each claim's claimant. Bill is William, and the others are different people.
PERSON_OF = dict(zip(IDS, [WILLIAM, BILL, NAMESAKE, ZOE, ALIAS] * 2, strict=True))


class DeskWithParties(Desk):
    """`decided` has each standing decision by its number, as its kind and its two sets of ids."""

    def __init__(self, location, template, models):
        super().__init__(location, template)
        self.models, self.decided = models, {}

    def row(self, claim_id, version, report):
        return super().row(claim_id, version, report) | claimant(PERSON_OF[claim_id])

    def parties(self):
        """Each claim's party: that of its person, and then of the decisions in their order."""
        party = {name: BILL if PERSON_OF[name] == WILLIAM else PERSON_OF[name] for name in IDS}
        for number, (is_merge, *sides) in self.decided.items():
            first, second = (side & self.expected.keys() for side in sides)
            if is_merge and first and second:
                joined = {party[name] for name in first | second}
                party |= {name: number for name in IDS if party[name] in joined}
            elif not is_merge:
                for divided in {party[name] for name in first} & {party[name] for name in second}:
                    kept, moved = (
                        {n for n in side if party[n] == divided} for side in (first, second)
                    )
                    for name in self.moving(divided, party, kept, moved):
                        party[name] = number, divided
        return party

    @staticmethod
    def moving(divided, party, kept, moved):
        """A claim that a split does not name goes with its own spelling, or else its person."""

        def likeness(name, side):
            people = {PERSON_OF[other] for other in side}
            is_william = PERSON_OF[name] in (WILLIAM, BILL) and bool(people & {WILLIAM, BILL})
            return PERSON_OF[name] in people, is_william

        others = [name for name in IDS if party[name] == divided and name not in kept | moved]
        return moved | {name for name in others if likeness(name, moved) > likeness(name, kept)}

    def party_of(self, claim_id):
        party = self.parties()
        return {name for name in self.expected if party[name] == party[claim_id]}

    def frauds_linked_to(self, claim_id):
        others = self.party_of(claim_id) - {claim_id}
        frauds = {name for name in others if self.expected[name].outcome == "fraud"}
        return super().frauds_linked_to(claim_id) | frauds

    @initialize(
        version=versions, pairs=st.lists(st.tuples(positions, positions), min_size=3, max_size=6)
    )
    def start_with_decisions(self, version, pairs):
        self.post(dict.fromkeys(IDS[:7], (version, None)))
        for turn, (first, second) in enumerate(pairs):
            self.merge_or_split(first + turn, second + 2 * turn + 1)

    @precondition(lambda self: self.expected)
    @rule(first=positions, second=positions)
    def merge_or_split(self, first, second):
        left, right = self.chosen(first), self.chosen(second)
        if right not in (party := self.party_of(left)):
            sides = True, party, self.party_of(right)
            self.decided[decisions.merge(self.store, of(left), of(right), "ada", "Same.")] = sides
        elif len(party) > 1:
            number = decisions.split(self.store, [of(right)], "ada", "Another.")
            self.decided[number] = False, party - {right}, {right}

    @precondition(lambda self: self.decided)
    @rule(position=positions)
    def undo(self, position):
        number = list(self.decided)[position % len(self.decided)]
        _, first, second = self.decided.pop(number)
        if (first | second) & self.expected.keys():
            decisions.undo(self.store, number, "ada", "A slip.")

    @precondition(lambda self: len(self.expected) > 4)
    @rule(position=positions)
    def erase_party(self, position):
        party = self.party_of(claim_id := self.chosen(position))
        erase(self.store, Claimant(parties=[of(claim_id)]), "manager")
        self.expected = {name: claim for name, claim in self.expected.items() if name not in party}
        self.erased |= party

    @precondition(lambda self: self.decided and not self.capacity)
    @rule(turn=st.integers(0, 1))
    def change_model(self, turn):
        install_model(self.store, self.models[turn])

    @invariant()
    def parties_follow_the_decisions(self):
        for claim_id in self.expected:
            assert claims_of(self.store, claim_id) == self.party_of(claim_id)


@pytest.fixture
def models(party_model, next_model, tmp_path):
    """They keep few training claims, because most steps read the whole store twice."""
    paths = [tmp_path / "first.claimsift", tmp_path / "second.claimsift"]
    for model, path in zip(map(claimsift.load, (party_model, next_model)), paths, strict=True):
        save_model(with_own_history(model, model.linking.history.take(np.arange(20))), path)
    return paths


@pytest.mark.slow
def test_parties_follow_their_rules_whatever_happens(
    new_desk,
    location,
    new_locations,  # noqa: F811
    models,
    naming,
):
    first_desk = new_desk(location, models[0])

    def new_machine():
        back_up(first_desk, place := next(new_locations), "manager")
        return DeskWithParties(place, naming(1), models)

    chosen = settings(max_examples=4, stateful_step_count=20, phases=[Phase.generate])
    run_state_machine_as_test(new_machine, settings=chosen)
