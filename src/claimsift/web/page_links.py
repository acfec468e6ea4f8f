"""What the page needs to draw each claim's group of linked claims."""

from dataclasses import fields
from typing import Any

import numpy as np

from claimsift.links.groups import Ties
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.linked_claims import claim_names, claim_times, closest_ties

_MAX_DRAWN = 20


def page_links(linked: LinkedClaims) -> dict[str, Any]:
    """Each row's ties, end to end, and the claims that they lead to.

    Row i has `counts[i]` ties, and those from `starts[i]` to `starts[i + 1]` are drawn. `claim` and
    `through` are places in `names`. A fraud is marked if it is confirmed by now.
    """
    network = linked.network
    counts, parts = zip(*closest_ties(linked, _MAX_DRAWN), strict=True)
    ties = Ties(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Ties)))
    claims, place = np.unique(ties.claim, return_inverse=True)
    total = np.concatenate(counts)
    return {
        "links": [link.name for link in network.linking.links],
        "counts": total,
        "starts": np.r_[0, total.clip(max=_MAX_DRAWN).cumsum()],
        "claim": place,
        "through": np.where(ties.through < 0, -1, claims.searchsorted(ties.through)),
        "shared": ties.links,
        "names": claim_names(network, claims).to_pylist(),
        "times": claim_times(network, claims),
        "fraud": network.claims.fraud[claims],
    }
