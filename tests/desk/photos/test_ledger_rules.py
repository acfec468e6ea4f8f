"""The random weeks of the desk's rules, in which files are attached and matches dismissed too."""

import io
from dataclasses import replace
from functools import cache
from itertools import combinations

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule, run_state_machine_as_test

from claimsift.demo.photos import draw_car_photo
from claimsift.desk.backup import back_up
from claimsift.desk.photos.checker import FileChecker
from claimsift.desk.photos.matches import dismiss_match

from ..sample import records
from ..test_ledger_rules import IDS, Desk, first_desk, new_locations, positions  # noqa: F401
from .sample_files import attach, pictures_of


@cache
def small_photo(seed):
    draw_car_photo(seed).reduce(2).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


class DeskWithFiles(Desk):
    def __init__(self, location, template, decoder):
        super().__init__(location, template)
        self.decoder, self.photos, self.dismissed = decoder, set(), set()

    def standing(self):
        """Each two claims that share a photo, with its seed, unless that was dismissed."""
        held = sorted(photo for photo in self.photos if photo[0] in self.expected)
        shared = {(a, b, seed) for (a, seed), (b, other) in combinations(held, 2) if seed == other}
        return shared - self.dismissed

    @precondition(lambda self: len(self.expected) > 1)
    @rule(first=positions, second=positions, seed=st.sampled_from([1, 2]))
    def attach_a_photo(self, first, second, seed):
        def send():
            for position in (first, second):
                attach(self.store, claim_id := self.chosen(position), small_photo(seed))
                self.photos.add((claim_id, seed))
            FileChecker(self.store, self.decoder).check_waiting()

        self.twice(send)

    @precondition(lambda self: self.standing())
    @rule(position=positions)
    def dismiss(self, position):
        pairs = sorted(self.standing())
        *both, _ = pairs[position % len(pairs)]
        matches = pictures_of(self.store, both[0]).matches
        match = next(match for match in matches if both[1] in (match.earlier.id, match.later.id))
        self.twice(lambda: dismiss_match(self.store, match.number, "feed", "One accident."))
        self.dismissed |= {pair for pair in pairs if list(pair[:2]) == both}

    @invariant()
    def shared_photos_have_their_cases(self):
        for claim in self.stored(list(self.expected)):
            expected = self.expected[claim.id]
            others = {
                b if a == claim.id else a for a, b, _ in self.standing() if claim.id in (a, b)
            }
            matches = [m for m in pictures_of(self.store, claim.id).matches if not m.dismissal]
            assert {side.id for m in matches for side in (m.earlier, m.later)} - {
                claim.id
            } == others
            matched_to = claim.case and claim.case.matched_to
            assert matched_to is None or matched_to in others
            is_later = any(IDS.index(other) // 2 < IDS.index(claim.id) // 2 for other in others)
            if expected.outcome is None and others and (expected.is_live or is_later):
                assert claim.status == "open" and matched_to in others
            if claim.status == "open" and claim.case.reason == "photo" and not expected.is_worked:
                assert matched_to or claim.case.linked_to

    def check_the_first_week(self, claims):
        """A shared picture takes a place as a link does."""
        super().check_the_first_week(
            [
                replace(claim, case=replace(claim.case, linked_to=claim.case.matched_to))
                if claim.case and claim.case.matched_to
                else claim
                for claim in claims
            ]
        )


@pytest.mark.slow
def test_the_rules_hold_with_files(first_desk, new_locations, new_claims, shared_decoder):  # noqa: F811
    template = records(new_claims[:1])[0] | {"account": None, "address": None}

    def new_machine():
        back_up(first_desk, place := next(new_locations), "manager")
        return DeskWithFiles(place, template, shared_decoder)

    run_state_machine_as_test(
        new_machine,
        settings=settings(max_examples=4, stateful_step_count=30, phases=[Phase.generate]),
    )
