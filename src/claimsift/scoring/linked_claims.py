"""Naming the claims that a claim is linked to."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.links.groups import Ties, find_ties, latest_ties
from claimsift.links.history import NEVER
from claimsift.links.network import LinkNetwork
from claimsift.reading.cells.arrays import overwrite
from claimsift.scoring.history import LinkedClaims

_MAX_NAMED, LATEST_OF_A_VALUE = 20, 3
SEPARATOR = "; "


def claim_times(network: LinkNetwork, claims: np.ndarray) -> list[str]:
    """When each claim came in: its day, with the time of day if it has one."""
    times = network.claims.time[claims]
    if network.linking.unit != "days":
        return [f"{network.linking.time} {time:.10g}" for time in times.tolist()]
    times = np.where(times < NEVER, times, np.nan)
    minutes = np.datetime_as_string((times * 1440 + 0.01).astype("datetime64[m]")).tolist()
    return [
        minute.removesuffix("T00:00").replace("NaT", "").replace("T", " ") for minute in minutes
    ]


def claim_names(network: LinkNetwork, claims: np.ndarray) -> pa.Array:
    """Each claim's id, or its time if it has none."""
    ids = network.history.ids.take(network.claims.row[claims]).cast(pa.string())
    if (nameless := np.asarray(pc.binary_length(ids)) == 0).any():
        distinct, copies = np.unique(claims[nameless], return_inverse=True)
        ids = overwrite(ids, nameless, np.array(claim_times(network, distinct), object)[copies])
    return ids


def closest_ties(linked: LinkedClaims, most: int) -> Iterator[tuple[np.ndarray, Ties]]:
    """Some rows at a time: how many ties each has, and at most `most` of them.

    The nearest come first, and of those the known frauds and then the latest.
    """
    network, rows = linked.network, linked.rows
    found = find_ties(network, rows)
    if not any(link.joins_groups for link in network.linking.links):
        found = iter([(slice(None), latest_ties(network, rows, LATEST_OF_A_VALUE))])
    for part, ties in found:
        fraud = network.known_fraud(ties.claim, network.time_of(rows[part])[ties.owner])
        order = np.lexsort((-network.claims.time[ties.claim], ~fraud, ties.steps, ties.owner))
        order = order[np.arange(len(order)) - ties.owner.searchsorted(ties.owner) < most]
        yield np.bincount(ties.owner, minlength=len(rows[part])), ties.take(order)


def listed_claims(names: pa.Array, counts: np.ndarray, most: int) -> pa.Array:
    """One text for each count. `names` has the first `most` of each one's claims, in order."""
    offsets = np.r_[0, counts.clip(max=most).cumsum()].astype(np.int32)
    texts = pc.binary_join(pa.ListArray.from_arrays(offsets, names), SEPARATOR)
    cut = counts > most
    more = zip(texts.filter(cut).to_pylist(), (counts[cut] - most).tolist(), strict=True)
    return overwrite(texts, cut, (f"{text}{SEPARATOR}and {rest:,} more" for text, rest in more))


def linked_claim_names(linked: LinkedClaims) -> np.ndarray:
    """The worklist's column."""
    parts = [
        listed_claims(claim_names(linked.network, ties.claim), counts, _MAX_NAMED)
        for counts, ties in closest_ties(linked, _MAX_NAMED)
    ]
    return np.asarray(pa.concat_arrays(parts), object)
