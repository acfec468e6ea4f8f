"""The groups of linked claims that a file's claims belong to, by the money at stake."""

import numpy as np
import pyarrow as pa

from claimsift.links.groups import MAX_CLAIMS_PER_VALUE
from claimsift.links.network import LinkNetwork, first_occurrences
from claimsift.scoring.batch import counted_amount
from claimsift.scoring.linked_claims import claim_names, claim_times, listed_claims
from claimsift.scoring.worklist.worklist import Worklist

_MAX_GROUPS, _MAX_NAMED = 5_000, 50


def _groups(network: LinkNetwork) -> tuple[np.ndarray, np.ndarray]:
    """Each claim's connected group, and for each group a bit for each link that ties it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges, count = [np.empty((3, 0), np.intp)], len(network.claims)
    for position, index in enumerate(network.indexes):
        if network.linking.links[position].joins_groups:
            small = np.diff(index.events.starts) <= MAX_CLAIMS_PER_VALUE
            at = np.flatnonzero(~first_occurrences(index.value) & small[index.value])
            edges.append(np.array([index.claim[at - 1], index.claim[at], 0 * at + (1 << position)]))
    first, second, link = np.hstack(edges)
    graph = coo_array((np.ones(len(first)), (first, second)), (count, count))
    groups, group = connected_components(graph, directed=False)
    links = np.zeros(groups, np.intp)
    np.bitwise_or.at(links, group[first], link)
    return group, links


def _named(network: LinkNetwork, claims: np.ndarray, place: np.ndarray, groups: int) -> pa.Array:
    """For each listed group, the names of those of the claims that have its `place`, in order."""
    claims = claims[place[claims] >= 0]
    claims = claims[np.argsort(place[claims], kind="stable")]
    places = place[claims]
    shown = claims[np.arange(len(claims)) - places.searchsorted(places) < _MAX_NAMED]
    counts = np.bincount(places, minlength=groups)
    return listed_claims(claim_names(network, shown), counts, _MAX_NAMED)


def ring_table(worklist: Worklist) -> pa.Table | None:
    """A row for each group, or None for a model without links.

    A group holds all that is known today, and so later claims and outcomes too.
    """
    if (linked := worklist.linked) is None:
        return None
    network, rows, model = linked.network, worklist.best_rows, worklist.model
    claims, (group, links) = network.claims, _groups(network)
    new = claims.of_row[linked.rows[rows]]

    def total(members: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(group[members], values, len(links)).astype(float)

    everyone, holder = np.arange(len(claims)), network.linking.policyholder
    party = network.history.party_of(claims.row, holder) + group.astype(np.uint64)
    figures = {
        "claims": total(everyone),
        "policyholders": total(np.unique(party, return_index=True)[1]),
        "confirmed_frauds": total(everyone, claims.fraud),
        "new_claims": total(new),
        "referred": total(new, worklist.ranking.refer[rows]),
    }
    probability = model.policy.decide(worklist.raw[rows]).probability
    if probability is not None:
        figures["expected_frauds"] = total(new, probability)
        if name := network.linking.amount:
            amount = counted_amount(
                network.history.amount[linked.rows[rows]] / 100, model.facts.span(name)
            )
            figures["money_at_stake"] = total(new, probability * amount)
    stake = list(figures.values())[-1]
    notable = (figures["policyholders"] > 1) | (figures["confirmed_frauds"] > 0)
    listed = np.flatnonzero(notable & (figures["claims"] > 1) & (figures["new_claims"] > 0))
    listed = listed[np.lexsort((-figures["claims"][listed], -stake[listed]))][:_MAX_GROUPS]
    if holder is None:
        del figures["policyholders"]

    place = np.full(len(links), -1)
    place[listed] = np.arange(len(listed))
    place, latest_first = place[group], np.argsort(-claims.time, kind="stable")
    oldest = np.empty(len(links), np.intp)
    oldest[group[latest_first]] = latest_first
    earlier = latest_first[~np.isin(latest_first, new)]
    return pa.table(
        {
            "group": np.arange(1.0, len(listed) + 1),
            **{name: values[listed] for name, values in reversed(figures.items())},
            "linked_by": [", ".join(network.linking.names_of(bits)) for bits in links[listed]],
            "since": claim_times(network, oldest[listed]),
            "new_claim_ids": _named(
                network, new[np.argsort(worklist.ranking.rank[rows])], place, len(listed)
            ),
            "confirmed_fraud_ids": _named(
                network, latest_first[claims.fraud[latest_first]], place, len(listed)
            ),
            "earlier_claim_ids": _named(network, earlier, place, len(listed)),
        }
    )
