"""The claims that a claim is tied to, directly or through others, when it comes in."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from claimsift.links.column_values import spread
from claimsift.links.history import History, concatenate_histories
from claimsift.links.network import LinkNetwork, first_occurrences

# A value with more earlier claims, such as a big garage, ties nothing together.
MAX_CLAIMS_PER_VALUE = 30
# The search stops at this many steps, or after the step that brings a group to this size.
MAX_STEPS, _LARGE_GROUP = 4, 30
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Ties:
    """The row at place `owner[i]` is tied to `claim[i]`, in `steps[i]` steps.

    The last step is from the claim `through[i]`, or −1, and `links[i]` has a bit for each link
    that those two share. Ties are in order of owner.
    """

    owner: np.ndarray
    claim: np.ndarray
    through: np.ndarray
    links: np.ndarray
    steps: np.ndarray

    def take(self, chosen: np.ndarray) -> "Ties":
        return Ties(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def unlike(self, link: int) -> "Ties":
        """Without the claims that share this link with the owner, as a family does an address."""
        return self.take((self.steps > 1) | (self.links >> link & 1 == 0))


def _sharing(
    network: LinkNetwork, owner: np.ndarray, rows: np.ndarray, time: np.ndarray
) -> Iterator[np.ndarray]:
    """Find the visible claims that share a value with these rows: four fields of `Ties`."""
    for position, index in enumerate(network.indexes):
        if network.linking.links[position].joins_groups:
            place, value = index.of_rows(rows)
            through = network.claims.of_row[rows[place]]
            order = np.lexsort((through, owner[place], value))
            order = order[first_occurrences(value[order], owner[place][order])]
            value, asking, through = value[order], owner[place][order], through[order]
            start, end = index.events.between(value, time[asking])
            is_too_common = end - start > MAX_CLAIMS_PER_VALUE
            if network.linking.sees_same_time:
                # Claims of the same time do not make a value too common, or a large ring on one
                # day would have no group. Only the first are taken, which bounds the work.
                end = index.events.before(value, time[asking], inclusive=True)
                end = np.minimum(end, start + MAX_CLAIMS_PER_VALUE + 1)
            place, at = spread(start, np.where(is_too_common, start, end))
            link = np.full(len(at), 1 << position)
            yield np.array([asking[place], index.claim[at], through[place], link])


def _ties(network: LinkNetwork, rows: np.ndarray) -> np.ndarray:
    time, own_claim = network.time_of(rows), network.claims.of_row[rows]
    is_visible = np.less_equal if network.linking.sees_same_time else np.less
    owner, rows = network.rows_so_far(rows)
    found = np.empty((5, 0), np.intp)
    for step in range(1, MAX_STEPS + 1):
        met = np.hstack([found[:4, :0], *_sharing(network, owner, rows, time)])
        met = met[:, met[1] != own_claim[met[0]]]
        met[2] = met[2] if step > 1 else -1
        found = np.hstack([found, np.insert(met, 4, step, axis=0)])
        found = found[:, np.argsort(found[0] * len(network.claims) + found[1], kind="stable")]
        new = first_occurrences(found[0], found[1])
        first = np.flatnonzero(new)[new.cumsum() - 1]
        np.bitwise_or.at(found[3], first, found[3] * (found[2] == found[2, first]))
        found = found[:, new]
        growing = (found[4] == step) & (np.bincount(found[0])[found[0]] < _LARGE_GROUP)
        if not growing.any():
            break
        place, rows = network.rows_of(found[1, growing])
        owner = found[0, growing][place]
        visible = is_visible(network.history.time[rows], time[owner])
        owner, rows = owner[visible], rows[visible]
    return found


def find_ties(network: LinkNetwork, rows: np.ndarray) -> Iterator[tuple[slice, Ties]]:
    """The ties of these rows, some thousands at a time. Owners are places in that slice."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        yield part, Ties(*_ties(network, rows[part]))


def latest_ties(network: LinkNetwork, rows: np.ndarray, most: int) -> Ties:
    """For links that join no groups: the last few claims of each of the rows' values."""
    time, own_claim, found = network.time_of(rows), network.claims.of_row[rows], []
    for position, index in enumerate(network.indexes):
        owner, value = index.of_rows(rows)
        start, end = index.events.between(
            value, time[owner], inclusive=network.linking.sees_same_time
        )
        # One more is taken, in case the row's own claim is among them.
        place, at = spread(np.maximum(start, end - most - 1), end)
        is_other = index.claim[at] != own_claim[owner[place]]
        place, at = place[is_other], at[is_other]
        is_latest = place.searchsorted(place, "right") - np.arange(len(place)) <= most
        place, at = place[is_latest], at[is_latest]
        found.append(np.broadcast_arrays(owner[place], index.claim[at], -1, 1 << position, 1))
    ties = np.hstack(found)
    return Ties(*ties[:, np.unique(ties[0] * len(network.claims) + ties[1], return_index=True)[1]])


def _found(sorted_hashes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The positions of those wanted hashes that are there."""
    at = sorted_hashes.searchsorted(wanted)
    inside = at < len(sorted_hashes)
    return at[inside][sorted_hashes[at[inside]] == wanted[inside]]


def _within_reach(network: LinkNetwork, new: History) -> np.ndarray:
    """The claims of the network on which anything about the new ones could depend."""
    claims = [_found(network.claims.hashes, new.claim)]
    rows = network.rows_of(claims[0])[1]
    pairs = zip(new.mentions, network.history.mentions, strict=True)
    values = [np.r_[given.values, known.of_rows(rows)[1]] for given, known in pairs]
    for step in range(MAX_STEPS):
        near = [claims[0][:0]]
        for link, index, hashes in zip(network.linking.links, network.indexes, values, strict=True):
            value = _found(index.values, np.unique(hashes))
            start, end = index.events.starts[value], index.events.starts[value + 1]
            if not step:
                claims.append(index.claim[spread(start, end)[1]])
            if link.joins_groups:
                # One claim past the limit is enough to show that a value is past it, and
                # `_sharing` takes no more than that.
                end = np.minimum(end, start + MAX_CLAIMS_PER_VALUE + 1)
                near.append(index.claim[spread(start, end)[1]])
        claims += near
        rows = network.rows_of(np.unique(np.concatenate(near)))[1]
        values = [mentions.of_rows(rows)[1] for mentions in network.history.mentions]
    return np.unique(np.concatenate(claims))


def extend_network(network: LinkNetwork, new: History) -> tuple[LinkNetwork, np.ndarray]:
    """A network that answers for new claims as one of all claims would, and their rows in it.

    It holds only what is near them, so one claim does not cost a sorting of the whole history.
    """
    rows = np.sort(network.rows_of(_within_reach(network, new))[1])
    history = concatenate_histories([network.history.take(rows), new])
    return LinkNetwork(network.linking, history), np.arange(len(rows), len(history))
