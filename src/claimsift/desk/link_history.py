"""Stored claims and their outcomes as the history of the current model's links."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import sqlalchemy as sa

from claimsift.artifact.model import ModelArtifact
from claimsift.columns.column import Column, Columns, ColumnType
from claimsift.columns.kinds import read_columns
from claimsift.desk.bulk import rows_among
from claimsift.desk.claim_ids import erased_marks
from claimsift.desk.link_index import history_around, put_rows, read_rows
from claimsift.desk.tables import claims, latest_version, link_blocks, link_rows, versions
from claimsift.features.derived import derive, needed_for
from claimsift.features.links.history import NEVER, History, joined_history
from claimsift.features.links.network import Network
from claimsift.features.links.recording import WrittenOutcomes, record
from claimsift.io.store_claims import fields_table, read_setting
from claimsift.io.table import find_name
from claimsift.scoring.history import LinkedClaims, measured

_EPOCH = date(1970, 1, 1).toordinal()
_CLAIMS_AT_ONCE = 50_000

# A claim's outcome and its date.
Settled = tuple[str | None, date | None]


def with_outcomes(model: ModelArtifact, history: History, settled: Sequence[Settled]) -> History:
    """The rows with these outcomes. One without a date is known after the model's delay, if any."""
    if not (model.linking and model.linking.knows_outcomes and model.labels):
        return history
    outcome = np.array([{"fraud": 1, "honest": 0}.get(o or "", np.nan) for o, _ in settled], float)
    days = np.array([day.toordinal() - _EPOCH if day else np.nan for _, day in settled], float)
    time = np.where(history.time < NEVER, history.time, np.nan)
    dated = WrittenOutcomes(outcome, Column(ColumnType("", "date"), days)).known_from(time)
    delayed = WrittenOutcomes(outcome, delay=model.labels.delay).known_from(time)
    known_from = np.where(np.isnan(days), delayed, dated)
    fraud = (outcome == 1) & (known_from < NEVER)
    return history.model_copy(update={"fraud": fraud, "known_from": known_from})


def recorded(model: ModelArtifact, columns: Columns, settled: Sequence[Settled]) -> History:
    assert model.linking is not None
    columns = derive(columns, needed_for(model.derived, model.linking.columns))
    return with_outcomes(model, record(model.linking, columns), settled)


def placed(
    connection: sa.Connection, model: ModelArtifact, new: History, replaced: Sequence[int]
) -> LinkedClaims:
    """The new rows among the history, with the link inputs that a file would give them."""
    assert model.linking is not None
    earlier = history_around(connection, model.linking, new, replaced)
    network = Network(model.linking, joined_history([earlier, new]))
    return measured(model, network, np.arange(len(earlier), len(network.history)))


def refresh_outcomes(connection: sa.Connection, model: ModelArtifact, numbers: list[int]) -> None:
    """Tell the history of these claims' outcomes as they now stand."""
    if not (numbers and model.linking and model.linking.knows_outcomes):
        return
    query = sa.select(*claims.c["number", "outcome", "outcome_date"])
    settled = {row[0]: row[1:] for row in rows_among(connection, query, claims.c.number, numbers)}
    held, history = read_rows(connection, model.linking, link_rows.c.number, numbers)
    history = with_outcomes(model, history, [settled[number] for number in held.tolist()])
    put_rows(connection, model.linking, held, history, held.tolist())


def _stored_history(model: ModelArtifact, rows: Sequence[Any], stored: list[str]) -> History:
    assert model.linking is not None
    types = model.types_for(model.linking.columns)
    names = [find_name(kind.name, stored) or kind.name for kind in types]
    table = fields_table([row.fields for row in rows], names, [row.number for row in rows])
    settled = [(row.outcome, row.outcome_date) for row in rows]
    return recorded(model, read_columns(table, types).columns, settled)


def rebuild(connection: sa.Connection, model: ModelArtifact) -> None:
    """Index the model's own history and every stored claim anew, by this model's links."""
    connection.execute(link_rows.delete())
    connection.execute(link_blocks.delete())
    if (linking := model.linking) is None:
        return
    from_model = linking.history.take(
        np.flatnonzero(~erased_marks(connection, linking.history.ids))
    )
    parts, numbers = [from_model], [np.arange(-len(from_model), 0)]
    stored = read_setting(connection, "columns")
    query = sa.select(*claims.c["number", "outcome", "outcome_date"], versions.c.fields)
    query = query.join(versions, latest_version).order_by(claims.c.number)
    for rows in connection.execute(query.execution_options(yield_per=_CLAIMS_AT_ONCE)).partitions():
        parts.append(_stored_history(model, rows, stored))
        numbers.append(np.array([row.number for row in rows]))
    put_rows(connection, linking, np.concatenate(numbers), joined_history(parts))
