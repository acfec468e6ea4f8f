"""Random weeks at a desk, checked against a short and independent statement of its rules."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import claimsift
from claimsift.desk import cases
from claimsift.desk.backup import back_up
from claimsift.desk.capacity import set_capacity
from claimsift.desk.claim_ids import claim_numbers
from claimsift.desk.erasing.erasure import Claimant, erase
from claimsift.desk.errors import Conflict
from claimsift.desk.handlers.referring import refer
from claimsift.desk.handlers.suspicion import Suspicion
from claimsift.desk.handlers.views import own_referrals
from claimsift.desk.holds.feed import events_after
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.queue import claims_at
from claimsift.desk.search import search_book
from claimsift.desk.storage.store import open_store
from claimsift.desk.values import WeeklyCapacity
from claimsift.desk.verification import verify
from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table
from claimsift.scoring.history import with_own_history
from claimsift.scoring.model_file.storage import save_model

from .sample import everything, records

MONDAY = datetime(2026, 6, 1, 9, tzinfo=UTC)
IDS = ["2025.1", "2025.10", "k1", "K1", "007", "7", "C7", "C8", "C9", "C10"]
PHONES = ["07700 900101", "07700 900202", "07700 900303", None]
OUTCOME_DATES = [None, date(2026, 3, 1), date(2026, 4, 1)]

claim_ids = st.sampled_from(IDS)
versions = st.tuples(st.sampled_from([300, 4_000, 30_000]), st.sampled_from(PHONES))
reports = st.none() | st.tuples(
    st.sampled_from(["fraud", "honest"]), st.sampled_from(OUTCOME_DATES)
)
messages = st.dictionaries(claim_ids, st.tuples(versions, reports), min_size=1, max_size=6)
capacities = st.sampled_from(
    [None, WeeklyCapacity(1), WeeklyCapacity(3), WeeklyCapacity(4, 1), WeeklyCapacity(6, 3)]
)
HANDLERS = ["kim", "lee"]
positions = st.integers(0, 100)


@dataclass
class Expected:
    """What the rules say of one claim."""

    versions: list
    is_live: bool
    decision: str | None = None
    from_file: tuple | None = None
    is_worked: bool = False
    heard: set = field(default_factory=set)

    @property
    def outcome(self):
        return self.decision or (self.from_file and self.from_file[0])

    def without_old_values(self, version):
        """A file does not bring back an amount or a phone that was corrected."""
        past = zip(*self.versions, strict=True)
        return tuple(had[-1] if new in had else new for new, had in zip(version, past, strict=True))

    def hear(self, outcome, day, is_history):
        """Apply the rules for an outcome in a file."""
        is_default_no = outcome == "honest" and day is None
        if is_default_no and not is_history:
            return
        known, known_day = self.from_file or (None, None)
        if (outcome, day) in self.heard or (outcome == known and day is None):
            return
        self.heard.add((outcome, day))
        is_outdated = outcome != known and day and known_day and day < known_day
        if not (self.decision or is_outdated or (outcome == "honest" and self.is_worked)):
            self.from_file = outcome, day


class Desk(RuleBasedStateMachine):
    def __init__(self, location, template):
        super().__init__()
        self.location, self.template, self.now = location, template, MONDAY
        self.expected, self.erased, self.capacity = {}, set(), None
        # Each referral that was made, as its claim's id, its handler and its note.
        self.referrals = set()
        self.last_event, self.polled_holds = 0, {}
        self.store = self.open()

    def open(self):
        store = open_store(self.location, now=lambda: self.now)
        store.random = np.random.default_rng(len(self.expected))
        return store

    def source(self):
        return self.location

    def teardown(self):
        self.store.close()

    def twice(self, message):
        """Send a message, and check that sending it again adds only a line to the log."""
        message()
        before = everything(self.store)
        message()
        after = everything(self.store)
        added = after.pop("events")[len(before.pop("events")) :]
        assert {event.action for event in added} <= {"loaded"}
        assert after == before

    def row(self, claim_id, version, report):
        outcome, day = report or (None, None)
        return self.template | {
            "claim_id": claim_id,
            "claim_date": f"2026-01-0{1 + IDS.index(claim_id) // 2}",
            "policyholder": f"Holder {IDS.index(claim_id)}",
            "amount": version[0],
            "phone": version[1],
            "fraud": {"fraud": "Yes", "honest": "No", None: None}[outcome],
            "closed": day and day.isoformat(),
        }

    def expect(self, message, is_history, is_file):
        for claim_id, (version, report) in message.items():
            if claim_id in self.erased:
                continue
            claim = self.expected.get(claim_id)
            is_awaited = claim is None and any(sent[0] == claim_id for sent in self.referrals)
            if claim is None:
                is_live = not is_history and report in (None, ("honest", None))
                claim = self.expected[claim_id] = Expected([version], is_live)
            elif version not in claim.versions:
                claim.versions.append(claim.without_old_values(version) if is_file else version)
            if report:
                claim.hear(*report, is_history)
            claim.is_worked |= is_awaited

    @rule(message=messages, is_history=st.sampled_from([False, False, False, True]))
    def load(self, message, is_history):
        rows = [self.row(claim_id, *said) for claim_id, said in message.items()]
        frame = pd.DataFrame(rows, dtype=object)
        self.twice(lambda: load_claims(self.store, frame, "manager", history=is_history))
        self.expect(message, is_history, is_file=True)

    @rule(message=messages)
    def post(self, message):
        rows = [self.row(claim_id, *said) for claim_id, said in message.items()]
        self.twice(lambda: post_claims(self.store, rows, "feed"))
        self.expect(message, is_history=False, is_file=False)

    def stored(self, ids):
        with self.store.reading() as connection:
            numbers = claim_numbers(connection, ids)
            return claims_at(connection, [numbers[claim_id] for claim_id in ids])

    def chosen(self, position, status=None):
        claims = self.stored(sorted(self.expected))
        claims = [c for c in claims if status is None or (c.case and c.case.status == status)]
        return claims[position % len(claims)].id if claims else None

    @precondition(lambda self: self.expected)
    @rule(position=positions, amount=st.sampled_from([300, 4_000, 30_000]))
    def correct_with_fewer_columns(self, position, amount):
        claim = self.expected[claim_id := self.chosen(position)]
        self.twice(lambda: post_claims(self.store, [{"claim_id": claim_id, "amount": amount}], "x"))
        if amount not in [version[0] for version in claim.versions]:
            claim.versions.append((amount, claim.versions[-1][1]))

    @precondition(lambda self: self.expected)
    @rule(position=positions, outcome=st.sampled_from(["fraud", "fraud", "honest", "undecided"]))
    def decide(self, position, outcome):
        claim = self.expected[claim_id := self.chosen(position)]
        self.twice(lambda: cases.set_outcome(self.store, claim_id, "investigator", outcome))
        claim.decision, claim.is_worked = outcome, False

    @precondition(lambda self: self.expected)
    @rule(position=positions)
    def take(self, position):
        if claim_id := self.chosen(position, "open"):
            self.twice(lambda: cases.take(self.store, claim_id, "investigator"))
            self.expected[claim_id].is_worked = True

    @precondition(lambda self: self.expected)
    @rule(position=positions)
    def reopen(self, position):
        if claim_id := self.chosen(position, "closed"):
            cases.reopen(self.store, claim_id, "investigator", None)
            claim = self.expected[claim_id]
            claim.decision, claim.from_file, claim.is_worked = None, None, True

    @rule(claim_id=claim_ids, handler=st.sampled_from(HANDLERS), note=st.sampled_from("AB"))
    def refer(self, claim_id, handler, note):
        def send():
            refer(self.store, claim_id, handler, Suspicion("other", note))

        is_new = (claim_id, handler, note) not in self.referrals
        if claim_id in self.erased:
            with pytest.raises(Conflict):
                send()
        elif is_new and claim_id not in self.expected and claim_id.swapcase() in self.expected:
            with pytest.raises(InputError):
                send()
        else:
            self.twice(send)
            if claim_id in self.expected and is_new:
                self.expected[claim_id].is_worked = True
            self.referrals.add((claim_id, handler, note))

    @rule(capacity=capacities)
    def change_capacity(self, capacity):
        self.twice(lambda: set_capacity(self.store, capacity, "manager"))
        self.capacity = capacity

    @precondition(lambda self: len(self.expected) > 3)
    @rule(position=positions)
    def erase(self, position):
        claim_id = self.chosen(position)
        self.twice(lambda: erase(self.store, Claimant([claim_id]), "manager"))
        del self.expected[claim_id]
        self.erased.add(claim_id)
        self.referrals = {sent for sent in self.referrals if sent[0] != claim_id}

    @rule(days=st.sampled_from([0, 0, 1, 7]))
    def restart(self, days):
        self.store.close()
        self.now += timedelta(days)
        self.store = self.open()

    def frauds_linked_to(self, claim_id):
        phone = self.expected[claim_id].versions[-1][1]
        return {
            other_id
            for other_id, other in self.expected.items()
            if other_id != claim_id and other.outcome == "fraud"
            if phone is not None and other.versions[-1][1] == phone
        }

    @invariant()
    def the_desk_follows_the_rules(self):
        assert verify(self.store).differences == []
        claims = self.stored(list(self.expected))
        for claim in claims:
            expected, frauds = self.expected[claim.id], self.frauds_linked_to(claim.id)
            assert claim.outcome == expected.outcome
            assert claim.amount == expected.versions[-1][0]
            assert claim.status == "open" or not expected.is_worked
            assert not (claim.answer["refer"] and claim.status == "not-referred")
            linked_to = claim.case and claim.case.linked_to
            assert linked_to is None or linked_to in frauds
            if frauds and expected.is_live and expected.outcome is None:
                assert claim.status == "open" and linked_to in frauds
        for claim_id in self.erased:
            assert claim_id not in [claim.id for claim in search_book(self.store, claim_id).items]
        if self.expected:
            source = read_table(self.source()).cells
            first = {
                claim_id: str(claim.versions[0][0]) for claim_id, claim in self.expected.items()
            }
            assert (
                dict(zip(*source.select(["claim_id", "amount"]).to_pydict().values(), strict=True))
                == first
            )
        if self.capacity and self.now < MONDAY + timedelta(7):
            self.check_the_first_week(claims)

    @invariant()
    def handlers_see_what_became_of_their_own_referrals(self):
        claims = {claim.id: claim for claim in self.stored(list(self.expected))}
        for handler in HANDLERS:
            seen = own_referrals(self.store, handler).items
            seen = [referral for referral in seen if referral.book == self.store.book.name]
            sent = [referral for referral in self.referrals if referral[1] == handler]
            assert sorted((item.claim, handler, item.note) for item in seen) == sorted(sent)
            for referral in seen:
                if (claim := claims.get(referral.claim)) is None:
                    assert referral.status == "waiting"
                    continue
                assert (referral.status, referral.hold) == (claim.status, claim.hold)
                assert referral.outcome == (claim.outcome if claim.status == "closed" else None)

    @invariant()
    def a_poller_knows_every_hold(self):
        """A claims system that reads each event once agrees with the desk, but for old frauds."""
        for event in events_after(self.store, self.last_event, limit=1_000):
            self.last_event, claim = event.id, (event.data.book, event.data.id)
            if event.type in ("claim.held", "claim.released"):
                assert self.polled_holds.get(claim, False) != event.data.hold
                self.polled_holds[claim] = event.type == "claim.held"
        for claim in self.stored(list(self.expected)):
            expected = self.expected[claim.id]
            assert claim.hold == (claim.status == "open" or expected.outcome == "fraud")
            polled = self.polled_holds.get((claim.book, claim.id))
            if polled is not None or expected.is_live or claim.outcome_source != "history":
                assert claim.hold == bool(polled)

    def check_the_first_week(self, claims):
        """Untouched referrals fit into what the others leave, and are the best that could."""
        with_place = [c for c in claims if c.answer["refer"] and self.expected[c.id].is_live]
        with_place += [c for c in claims if c.status == "open" and c.case.linked_to]
        movable = [
            claim
            for claim in with_place
            if claim.status == "open" and not claim.case.linked_to
            if not self.expected[claim.id].is_worked
        ]
        waiting = [c for c in claims if c.status == "not-referred" and self.expected[c.id].is_live]
        if movable:
            # An audit that a link or a score chooses later stays in the audit's share.
            assert len({claim.id for claim in with_place}) <= self.capacity.cases
            weakest = min(claim.answer["expected_saving"] for claim in movable)
            assert all(claim.answer["expected_saving"] <= weakest for claim in waiting)


@pytest.fixture
def new_locations(location, request, tmp_path):
    """Places for one store after another, in the kind of database that `location` is."""
    if "://" not in location:
        return (str(tmp_path / f"run{run}.db") for run in itertools.count())
    server = request.getfixturevalue("postgres")
    # Tests share the server, so the names start with that of this test's own database.
    own_name = location.rpartition("/")[2]
    return (server.new_database(f"{own_name}_run{run}") for run in itertools.count())


@pytest.fixture
def first_desk(new_desk, location, linked_model, tmp_path):
    """Its model keeps few training claims, because most steps read the whole store twice."""
    model = claimsift.load(linked_model)
    short = with_own_history(model, model.linking.history.take(np.arange(50)))
    save_model(short, tmp_path / "model.claimsift")
    return new_desk(location, tmp_path / "model.claimsift")


def test_the_desk_follows_its_rules_whatever_happens(first_desk, new_locations, new_claims):
    template = records(new_claims[:1])[0] | {"account": None, "address": None}

    def new_machine():
        back_up(first_desk, place := next(new_locations), "manager")
        return Desk(place, template)

    run_state_machine_as_test(
        new_machine,
        settings=settings(
            max_examples=6,
            stateful_step_count=25,
            phases=[Phase.generate],
        ),
    )
