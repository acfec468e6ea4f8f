"""Fill a store's derived tables from its facts, after a migration has changed its schema.

The facts are the log, the versions of claims and their scores. Claims' states, their cases and the
indexes for links and search are derived from those.
"""

from datetime import UTC, datetime

import sqlalchemy as sa

from claimsift.desk.installation import note_joined_columns
from claimsift.desk.ledger.change import Change
from claimsift.desk.linking.model_histories import keep_history, models_with_histories
from claimsift.desk.log import DESK
from claimsift.desk.models import read_desk_model
from claimsift.desk.search_terms import reindex
from claimsift.desk.verification import rebuild
from claimsift.store_schema import terms, versions


def finish_upgrade(connection: sa.Connection) -> None:
    """Rebuild all that is derived. The week's referrals and audits stay as they were decided."""
    if (desk := read_desk_model(connection)) is None:
        return
    # Storing a model's training claims again drops those that were erased.
    for sha256, model in models_with_histories(connection):
        keep_history(connection, sha256, model)
    note_joined_columns(connection, desk.model)
    connection.execute(terms.delete())
    numbers = connection.scalars(sa.select(versions.c.claim).where(versions.c.version == 1)).all()
    reindex(connection, desk.model, sorted(numbers))
    rebuild(Change(connection, datetime.now(UTC), DESK), desk)
