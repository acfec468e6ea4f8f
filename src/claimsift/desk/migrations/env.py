"""What Alembic runs: every migration, in the transaction that the store has begun."""

from alembic import context

context.configure(**context.config.attributes, transactional_ddl=True)
context.run_migrations()
