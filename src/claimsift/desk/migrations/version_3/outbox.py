"""The tables of events for a claims system, as version 3 of the store creates them."""

import sqlalchemy as sa
from alembic import op

from claimsift.desk.migrations.version_3.declarations import NUMBER, create_index, key, required


def create_tables() -> None:
    """Create the tables of events and of their pending deliveries."""
    op.create_table(
        "outbox",
        key("id", NUMBER),
        required("claim", NUMBER),
        required("type", sa.Text),
        required("at", sa.DateTime),
        required("hold", sa.Boolean),
        sa.Column("outcome", sa.Text),
    )
    create_index("outbox", "claim", "id")
    create_index("outbox", "type", "at")
    op.create_table(
        "deliveries",
        key("event", NUMBER),
        required("claim", NUMBER),
        required("attempts", sa.Integer),
        required("due_at", sa.DateTime),
        sa.Column("problem", sa.Text),
    )
    create_index("deliveries", "claim", "event")
    create_index("deliveries", "attempts", "event")
