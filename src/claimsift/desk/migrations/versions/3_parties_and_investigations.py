"""Version 3: parties, investigations, attached files, events for a claims system, and referrals.

It only adds tables, an index and columns. Those of each area are created by a module of
`desk.migrations.version_3`.
"""

from claimsift.desk.migrations.version_3 import (
    attachments,
    books,
    investigations,
    outbox,
    parties,
    referrals,
)

revision = "3"
down_revision = "2"


def upgrade() -> None:
    """Create the new tables. The derived ones stay empty until `desk.upgrade` fills them."""
    books.widen_claim_ids()
    parties.create_tables()
    investigations.create_tables()
    attachments.create_tables()
    outbox.create_tables()
    referrals.create_tables()
