"""What version 3 of the store adds for the referrals that claims handlers make."""

import sqlalchemy as sa
from alembic import op

from claimsift.desk.migrations.version_3.declarations import NUMBER, key, required


def create_tables() -> None:
    """Create the table of waiting referrals, the log's index of the others, and a claim's mark."""
    op.create_table(
        "waiting_referrals",
        key("event", NUMBER),
        required("at", sa.DateTime),
        required("actor", sa.Text),
        required("book", sa.Integer),
        required("claim_id", sa.Text),
        required("details", sa.Text),
    )
    where = sa.text("action = 'referred'")
    op.create_index(
        "events_referred", "events", ["actor", "number"], sqlite_where=where, postgresql_where=where
    )
    op.add_column("claims", sa.Column("handler", sa.Text))
