"""All that the store knows of one claim."""

import json

import numpy as np
import sqlalchemy as sa

from claimsift.desk.bulk import rows_among
from claimsift.desk.claim_ids import keys_of, number_of
from claimsift.desk.link_index import history_around, read_rows
from claimsift.desk.log import events_of
from claimsift.desk.models import model_in_use
from claimsift.desk.queue import claims_at
from claimsift.desk.store import Store
from claimsift.desk.tables import claims, link_rows, versions
from claimsift.desk.values import ClaimView, LinkedClaim, Version
from claimsift.features.links.history import NEVER, joined_history
from claimsift.features.links.linking import Linking
from claimsift.features.links.network import Network
from claimsift.scoring.history import LinkedClaims
from claimsift.scoring.linked_claims import claim_names, claim_times, closest_ties

_MOST_DRAWN = 20


def _group_today(connection: sa.Connection, linking: Linking, number: int) -> LinkedClaims:
    """The claim as if it came in after all others, since a later claim is a lead too."""
    claim_row = read_rows(connection, linking, link_rows.c.number, [number])[1]
    last = claim_row.model_copy(update={"time": np.array([NEVER / 2])})
    same = read_rows(
        connection, linking, link_rows.c.claim, claim_row.claim.view(np.int64).tolist()
    )[0]
    others = history_around(connection, linking, last, same.tolist(), groups_only=True)
    network = Network(linking, joined_history([others, last]))
    return LinkedClaims(network, np.array([len(others)]), {})


def _linked(
    connection: sa.Connection, linking: Linking, number: int
) -> tuple[list[LinkedClaim], int]:
    group = _group_today(connection, linking, number)
    [(counts, ties)], network = closest_ties(group, _MOST_DRAWN), group.network
    names = claim_names(network, ties.claim).to_pylist()
    keys, query = keys_of(connection, names), sa.select(*claims.c["key", "outcome"])
    outcomes = dict(map(tuple, rows_among(connection, query, claims.c.key, keys)))
    in_history = np.where(network.claims.fraud, "fraud", "honest")[ties.claim].astype(object)
    in_history[network.claims.known_from[ties.claim] == NEVER] = None
    name_of = dict(zip(ties.claim.tolist(), names, strict=True))
    times, shared = claim_times(network, ties.claim), map(linking.names_of, ties.links.tolist())
    parts = zip(names, keys, times, shared, ties.through.tolist(), in_history, strict=True)
    found = [
        LinkedClaim(
            name, time, links, name_of.get(through), outcomes.get(key) or known, key in outcomes
        )
        for name, key, time, links, through, known in parts
    ]
    return found, int(counts[0])


def claim_view(store: Store, claim_id: str) -> ClaimView:
    with store.reading() as connection:
        number = number_of(connection, claim_id)
        query = versions.select().where(versions.c.claim == number).order_by(versions.c.version)
        kept = [
            Version(
                row.version,
                row.at,
                json.loads(row.fields),
                json.loads(row.answer),
                row.model,
                row.rules,
            )
            for row in connection.execute(query)
        ]
        linking = model_in_use(store, connection).model.linking
        linked, count = _linked(connection, linking, number) if linking else ([], 0)
        [claim] = claims_at(connection, [number])
        return ClaimView(claim, kept, events_of(connection, number), linked, count)
