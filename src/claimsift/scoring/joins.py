"""What a model needs of claims that come with joins."""

from collections.abc import Sequence
from dataclasses import replace

from claimsift.reading.cells.table import Table
from claimsift.reading.columns.joined_columns import with_trained_key_kinds
from claimsift.reading.joins.dates import JoinDates
from claimsift.reading.sources.kinds import Joined, Source
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact


def joined_as_trained(source: Source, *models: BaseArtifact) -> Source:
    """Return the source, set to match keys and to date joined rows as the models' training did."""
    if not isinstance(source, Joined):
        return source
    types = [kind for model in models for kind in model.types]
    model = models[0]
    roles, labels = model.roles, model.fraud_labels
    dates = [kind for kind in model.types if kind.kind == "date" and kind.name == roles.time]
    if dates:
        dates += [kind for kind in model.needed_types if kind.kind == "date" and kind not in dates]
    outcomes = (labels.column if labels else None, roles.outcome_date, roles.investigated)
    dating = JoinDates(
        types=types,
        claim_dates=dates,
        outcomes=tuple(filter(None, (*outcomes, roles.time))),
        links=model.linking.columns if model.linking else (),
        ids=roles.ids,
    )
    return with_trained_key_kinds(replace(source, dating=dating), types)


def require_single_values(model: BaseArtifact, table: Table) -> None:
    """Of the columns that a model reads, only a link may have several values for a claim."""
    if table.several:
        links = model.linking.links if model.linking else ()
        linked = {name for link in links for name in link.columns}
        names = (kind.name for kind in model.needed_types if kind.name not in linked)
        table.refuse_several(names, "an input of the model")


def history_with_same_joins(
    model: BaseArtifact, history: Sequence[Source], claims: Source | None
) -> list[Source]:
    """The history with the joins of the claims, if links learn from a column that was joined."""
    if not (isinstance(claims, Joined) and model.linking):
        return list(history)
    labels = model.fraud_labels
    outcomes = (labels.column if labels else None, model.roles.outcome_date)
    read = model.types_for([*model.linking.columns, *filter(None, outcomes)])
    if not any(kind.origin for kind in read):
        return list(history)
    return [joined_as_trained(replace(claims, claims=each), model) for each in history]
