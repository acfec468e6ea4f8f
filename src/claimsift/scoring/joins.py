"""What a model needs of claims that come with joins."""

from collections.abc import Sequence
from dataclasses import replace

from claimsift.artifact.model import ClaimModel
from claimsift.columns.joined import keyed_as
from claimsift.io.sources import Joined, Source
from claimsift.io.table import Table


def require_single_values(model: ClaimModel, table: Table) -> None:
    """Of the columns that a model reads, only a link may have several values for a claim."""
    if table.several:
        links = model.linking.links if model.linking else ()
        linked = {name for link in links for name in link.columns}
        names = (kind.name for kind in model.needed_types if kind.name not in linked)
        table.refuse_several(names, "an input of the model")


def joined_alike(
    model: ClaimModel, history: Sequence[Source], claims: Source | None
) -> list[Source]:
    """The history with the joins of the claims, if links learn from a column that was joined."""
    if not (isinstance(claims, Joined) and model.linking):
        return list(history)
    labels = model.fraud_labels
    outcomes = (labels.column if labels else None, model.roles.outcome_date)
    read = model.types_for([*model.linking.columns, *filter(None, outcomes)])
    if not any(kind.origin for kind in read):
        return list(history)
    return [keyed_as(replace(claims, claims=each), model.types) for each in history]
