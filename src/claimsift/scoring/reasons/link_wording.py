"""Reasons from links and texts: facts that an investigator can look up, and quoted phrases."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from claimsift.links.groups import MAX_CLAIMS_PER_VALUE, Ties, find_ties
from claimsift.links.history_inputs import SharedValues, group_measure, shared_values
from claimsift.links.linking import OF_AMOUNTS, OF_OUTCOMES, Linking, LinkInput, Measure
from claimsift.links.network import LinkNetwork, first_occurrences
from claimsift.scoring.batch import Batch
from claimsift.scoring.inputs.text import TextModel
from claimsift.scoring.model_file.histogram import Histogram
from claimsift.wording import format_count

_OF_GROUPS: tuple[Measure, ...] = ("group_claims", "group_parties", "group_frauds")


def _of_them_frauds(frauds: float) -> str:
    if not frauds:
        return ""
    return ", 1 a confirmed fraud" if frauds == 1 else f", {frauds:,.0f} confirmed frauds"


def _capital(name: str) -> str:
    return name[:1].upper() + name[1:]


def _counted_claims(claims: float, any_simultaneous: bool) -> str:
    """Call claims "earlier" only if all of them are."""
    return format_count(claims, "other claim" if any_simultaneous else "earlier claim")


def _group_reasons(network: LinkNetwork, rows: np.ndarray, ties: Ties) -> Iterator[str]:
    shared = np.zeros(len(rows), np.intp)
    np.bitwise_or.at(shared, ties.owner, ties.links)
    measured = (group_measure(network, rows, ties, measure) for measure in _OF_GROUPS)
    is_simultaneous = network.claims.time[ties.claim] == network.time_of(rows)[ties.owner]
    simultaneous = np.bincount(ties.owner, is_simultaneous, len(rows)) > 0
    for links, any_simultaneous, claims, parties, frauds in zip(
        shared.tolist(), simultaneous.tolist(), *measured, strict=True
    ):
        # The search for a group stops at this size, so a large one may have more members.
        least = "at least " if claims >= MAX_CLAIMS_PER_VALUE else ""
        text = f"In a group with {least}{_counted_claims(claims, any_simultaneous)}"
        if parties and network.linking.policyholder is not None:
            text += f" and {least}{format_count(parties, 'other policyholder')}"
        text += f", linked by {', '.join(network.linking.names_of(links))}"
        text += f"; {format_count(frauds, 'confirmed fraud')}" if frauds else ""
        yield text if claims else "Linked to no earlier claim"


def _shared_with(claims: int, others: int, within: str, any_simultaneous: bool) -> str:
    """`others` of the `claims` are other policyholders', or 0 where that is not known."""
    if others == claims:
        whose = "policyholder's claim" if others == 1 else "policyholders' claims"
        return f"shared with {others:,} other {whose}{within}"
    text = f"shared with {_counted_claims(claims, any_simultaneous)}{within}"
    return text + (f" ({others:,} of other policyholders)" if others else "")


def _sharing_reasons(linking: Linking, item: LinkInput, shared: SharedValues) -> list[str]:
    """A reason for each shared value. Frauds are always counted among all its claims."""
    assert item.link is not None
    link, windows = linking.links[item.link], [*linking.windows, None]
    name, is_holder = _capital(link.name), item.link == linking.policyholder
    names_holders = link.party is not None and link.party == linking.policyholder
    claims = np.array([shared.claims(window) for window in windows])
    others = np.zeros_like(claims)
    if names_holders and link.joins_groups:
        others = np.array([shared.claims_of_others(window) for window in windows])
    frauds, since = shared.frauds(None).tolist(), shared.days_since_fraud(None).tolist()
    # The shortest window that holds all of a value's claims, or else the input's own.
    shown = (claims == claims[-1]).argmax(axis=0)
    if item.window and item.measure not in OF_OUTCOMES and not link.joins_groups:
        asked = windows.index(item.window)
        shown = np.where(claims[asked] > 0, shown.clip(max=asked), shown)
    texts = []
    for at, place in enumerate(shown.tolist()):
        window, count, total = windows[place], claims[place, at], claims[-1, at]
        within = f" in {linking.span(window)}" if window else ""
        any_simultaneous = shared.has_simultaneous_claims[at]
        text = f"{name} {_shared_with(count, others[place, at], within, any_simultaneous)}"
        if is_holder:
            text = f"{name} has {_counted_claims(count, any_simultaneous)}{within}"
        text += (f", and {total:,} in all" if count < total else "") + _of_them_frauds(frauds[at])
        if frauds[at] and not link.joins_groups:
            text += f", the last confirmed {linking.span(max(round(since[at]), 1))} before"
        texts.append(text)
    return texts


def _amount_reasons(linking: Linking, item: LinkInput, ratios: np.ndarray) -> list[str]:
    assert item.link is not None
    name, subject = linking.links[item.link].name, f"{_capital(linking.amount or '')} is"
    if item.window:
        subject = f"In the last {linking.span(item.window)}, {linking.amount} was on average"
    return [
        f"{subject} {ratio:,.1f} times the usual for this {name}"
        if ratio >= 0
        else f"No usual {linking.amount} is known for this {name}"
        for ratio in ratios.tolist()
    ]


@dataclass(frozen=True)
class LinkWording:
    """Words the reasons of one input from links. `histogram` is that input's in training."""

    item: LinkInput
    histogram: Histogram

    def _rates(self, values: np.ndarray) -> np.ndarray:
        seen = self.histogram
        return (seen.frauds / seen.known.clip(1e-9))[seen.bins(values)]

    def _records(self, name: str, values: np.ndarray) -> list[str]:
        """What training saw of each claim's value, for a link that is also a category."""
        seen, slots = self.histogram, self.histogram.bins(values)
        unnamed = {
            len(seen.claims) - 1: "is blank",
            len(seen.claims) - 2: "had few or no claims in training",
        }
        overall = seen.fraud_rate
        return [
            f"{name} {unnamed[slot]}"
            if slot in unnamed
            else f"{name} had {format_count(seen.claims[slot], 'claim')} in training"
            + ("" if overall is None else f" (fraud in {rate:.0%}, {overall:.1%} overall)")
            for slot, rate in zip(slots.tolist(), self._rates(values).tolist(), strict=True)
        ]

    def is_supported(self, values: np.ndarray) -> np.ndarray:
        """That a claim has no history may raise its score, but it is nothing to look into."""
        if self.item.hashes is not None:
            return self._rates(values) > (self.histogram.fraud_rate or 0)
        if self.item.measure == "days_since_claim":
            # A claim of the same time is 0 days away.
            return values >= 0
        return values > 0

    def sentences(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        assert batch.linked is not None
        item, network, asked = self.item, batch.linked.network, batch.linked.rows[rows]
        if item.link is None:
            parts = (
                _group_reasons(network, asked[at], ties) for at, ties in find_ties(network, asked)
            )
            return np.array([text for part in parts for text in part], object)
        name, values = network.linking.links[item.link].name, batch.linked.inputs[item.name][rows]
        if item.measure in OF_AMOUNTS:
            return np.array(_amount_reasons(network.linking, item, values), object)
        if item.hashes is not None:
            return np.array(self._records(_capital(name), values), object)
        texts = np.full(len(rows), f"No earlier claim has this {name}", object)
        shared = shared_values(network, item.link, asked)
        # Of a claim's several values, the one with most frauds, and then most claims, is told.
        order = np.lexsort((-shared.claims(None), -shared.frauds(None), shared.owner))
        told = order[first_occurrences(shared.owner[order])]
        reasons = np.array(_sharing_reasons(network.linking, item, shared), object)
        texts[shared.owner[told]] = reasons[told]
        return texts


@dataclass(frozen=True)
class TextWording:
    """Words the reasons of a text's score."""

    text: TextModel

    def is_supported(self, values: np.ndarray) -> np.ndarray:
        return ~np.isnan(values)

    def sentences(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        column, name = batch.columns[self.text.column], _capital(self.text.column)
        _, first, copies = np.unique(column.values[rows], return_index=True, return_inverse=True)
        texts = [
            f'{name} says "{phrase}"'
            if phrase
            else f"{name} {'is blank' if blank else 'lacks the usual words of honest claims'}"
            for phrase, blank in zip(
                self.text.phrases(column, rows[first]), column.missing[rows[first]], strict=True
            )
        ]
        return np.array(texts, object)[copies]
