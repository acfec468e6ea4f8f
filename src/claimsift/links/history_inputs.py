"""The inputs that history gives a claim. Each counts only what was known when the claim came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from claimsift.links.groups import Ties, find_ties
from claimsift.links.linking import LinkInput, Measure
from claimsift.links.network import LinkIndex, LinkNetwork

# A rate is shrunk as if its value also had this many honest claims.
_PRIOR_CLAIMS = 2
# A longer run of frauds is no surer a sign, and is more likely to be over.
_LONGEST_RUN = 3
_LEAST_COUNTS: tuple[Measure, ...] = ("days_since_claim", "days_since_fraud", "honest_since_fraud")
_BLANK_WITHOUT_HISTORY = (*_LEAST_COUNTS, "amount_ratio", "recent_amount_ratio")


@dataclass(frozen=True)
class SharedValues:
    """The values that some rows share with claims that they can see. Each `Measure` is a method.

    `owner` is each value's place among the rows that were asked about. Counts of claims run up to
    and including `time` if `sees_same_time`. They may then take in the row's own claim, which is
    subtracted: `own_row` is the row by which the index knows it, or −1 if it is not taken in.
    Counts of outcomes always stop before `time`.
    """

    index: LinkIndex
    owner: np.ndarray
    rows: np.ndarray
    value: np.ndarray
    time: np.ndarray
    amount: np.ndarray
    sees_same_time: bool
    own_row: np.ndarray
    own_amount: np.ndarray

    def claims(self, window: float | None) -> np.ndarray:
        counts = self.index.events.count(self.value, self.time, window, self.sees_same_time)
        return counts - (self.own_row >= 0)

    @cached_property
    def has_simultaneous_claims(self) -> np.ndarray:
        """Whether any claim that is counted for a value has the same time as the row."""
        return self.claims(None) > self.index.events.count(self.value, self.time)

    def days_since_claim(self, window: None) -> np.ndarray:
        since_earlier = self.time - self.index.events.latest(self.value, self.time)
        return np.where(self.has_simultaneous_claims, 0.0, since_earlier)

    def _claims_of_party(self, rows: np.ndarray, window: float | None) -> np.ndarray:
        return self.index.claims_of_party(self.value, rows, self.time, window, self.sees_same_time)

    @cached_property
    def _indexed_rows(self) -> np.ndarray:
        return np.where(self.own_row >= 0, self.own_row, self.rows)

    @cached_property
    def _is_own_other_party(self) -> np.ndarray:
        """Whether the index has the row's own claim under the party of another of its rows."""
        return self.index.party_of(self._indexed_rows) != self.index.party_of(self.rows)

    def claims_of_others(self, window: float | None) -> np.ndarray:
        is_own_counted = (self.own_row >= 0) & ~self._is_own_other_party
        return self.claims(window) - (self._claims_of_party(self.rows, window) - is_own_counted)

    def other_parties(self, window: None) -> np.ndarray:
        parties = self.index.parties(self.value, self.time, self.sees_same_time)
        others = parties - (self._claims_of_party(self.rows, None) > 0)
        if self._is_own_other_party.any():
            has_no_other_claim = self._claims_of_party(self._indexed_rows, None) == 1
            others -= self._is_own_other_party & has_no_other_claim
        return others

    def frauds(self, window: float | None) -> np.ndarray:
        """The frauds that became known in the window."""
        return self.index.frauds.count(self.value, self.time, window)

    def fraud_rate(self, window: float | None) -> np.ndarray:
        frauds = self.frauds(window)
        honest = self.index.honest.count(self.value, self.time, window)
        return frauds / (frauds + honest + _PRIOR_CLAIMS)

    @cached_property
    def _last_fraud(self) -> np.ndarray:
        return self.index.frauds.latest(self.value, self.time)

    def days_since_fraud(self, window: None) -> np.ndarray:
        return self.time - self._last_fraud

    def honest_since_fraud(self, window: None) -> np.ndarray:
        honest, since = self.index.honest, self._last_fraud
        then = honest.before(self.value, np.nan_to_num(since), inclusive=True)
        return np.where(np.isnan(since), np.nan, honest.before(self.value, self.time) - then)

    def frauds_in_a_row(self, window: None) -> np.ndarray:
        """The frauds that became known since the last honest claim did."""
        frauds, since = self.index.frauds, self.index.honest.latest(self.value, self.time)
        then = frauds.before(self.value, np.nan_to_num(since, nan=-np.inf), inclusive=True)
        return np.minimum(frauds.before(self.value, self.time) - then, _LONGEST_RUN)

    def usual_amount(self, window: float | None) -> np.ndarray:
        start, end = self.index.events.between(self.value, self.time, window, self.sees_same_time)
        total, count = (sums[end] - sums[start] for sums in self.index.amount_sums)
        total, count = total - self.own_amount, count - (self.own_amount > 0)
        return total / np.where(count > 0, count, np.nan)

    def amount_ratio(self, window: float | None) -> np.ndarray:
        return np.where(self.amount > 0, self.amount / self.usual_amount(window), np.nan)

    def recent_amount_ratio(self, window: float) -> np.ndarray:
        return self.usual_amount(window) / self.usual_amount(None)


def shared_values(network: LinkNetwork, link: int, rows: np.ndarray) -> SharedValues:
    index = network.indexes[link]
    owner, others = network.rows_so_far(rows)
    place, value = index.of_rows(others)
    owner = owner[place]
    time = network.time_of(rows)[owner]
    sees_same_time, own_row = network.linking.sees_same_time, np.full(len(value), -1)
    if sees_same_time:
        own = index.positions(value, network.claims.of_row[rows[owner]])
        # A claim on several rows may have been given this value only later.
        own_row = np.where(index.events.time[own] <= time, index.row[own], -1)
        shared = index.events.count(value, time, inclusive=True) > (own_row >= 0)
    else:
        shared = index.events.time[index.events.starts[value]] < time
    owner, own_row, amounts = owner[shared], own_row[shared], network.history.amount
    return SharedValues(
        index=index,
        owner=owner,
        rows=rows[owner],
        value=value[shared],
        time=time[shared],
        amount=amounts[rows[owner]],
        sees_same_time=sees_same_time,
        own_row=own_row,
        own_amount=np.where(own_row >= 0, amounts[own_row], 0),
    )


def measure_per_row(
    shared: SharedValues, measure: Measure, window: float | None, rows: int
) -> np.ndarray:
    """A measure for each row. Of a row's several values, the most telling one counts."""
    result = np.full(rows, np.nan if measure in _BLANK_WITHOUT_HISTORY else 0.0)
    reduce = np.fmin if measure in _LEAST_COUNTS else np.fmax
    reduce.at(result, shared.owner, getattr(shared, measure)(window).astype(float))
    return result


def group_measure(
    network: LinkNetwork,
    rows: np.ndarray,
    ties: Ties,
    measure: Measure,
    window: float | None = None,
) -> np.ndarray:
    """For each row, its group's other claims, their other parties or their known frauds."""
    time = network.time_of(rows)
    if window is not None:
        ties = ties.take(network.claims.time[ties.claim] >= time[ties.owner] - window)
    counted = np.ones(len(ties.owner), bool)
    if measure == "group_frauds":
        counted = network.known_fraud(ties.claim, time[ties.owner])
    elif measure == "group_parties":
        history, holder = network.history, network.linking.policyholder
        party = history.party_of(network.claims.row[ties.claim], holder)
        first = np.unique(party + ties.owner.astype(np.uint64), return_index=True)[1]
        counted = np.bincount(first, minlength=len(party)) > 0
        counted &= party != history.party_of(rows, holder)[ties.owner]
    return np.bincount(ties.owner, counted, len(rows))


def _categories(
    network: LinkNetwork, link: int, rows: np.ndarray, hashes: np.ndarray
) -> np.ndarray:
    """Each row's place among the hashes, one past the last for a rare value, or NaN for none."""
    owner, values = network.history.mentions[link].of_rows(rows)
    places = hashes.searchsorted(values)
    places[hashes[places.clip(max=len(hashes) - 1)] != values] = len(hashes)
    categories = np.full(len(rows), np.nan)
    np.fmin.at(categories, owner, places)
    return categories


def link_inputs(network: LinkNetwork, rows: np.ndarray, inputs: Sequence[LinkInput]) -> np.ndarray:
    """Rows × inputs, stored column by column."""
    values = np.empty((len(rows), len(inputs)), order="F")
    for link in dict.fromkeys(item.link for item in inputs):
        wanted = [(place, item) for place, item in enumerate(inputs) if item.link == link]
        if link is None:
            for part, ties in find_ties(network, rows):
                for place, item in wanted:
                    counted = ties if item.unlike is None else ties.unlike(item.unlike)
                    values[part, place] = group_measure(
                        network, rows[part], counted, item.measure, item.window
                    )
        else:
            shared = shared_values(network, link, rows)
            for place, item in wanted:
                values[:, place] = (
                    measure_per_row(shared, item.measure, item.window, len(rows))
                    if item.hashes is None
                    else _categories(network, link, rows, item.hashes)
                )
    return values
