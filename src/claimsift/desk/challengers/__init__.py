"""A second model in the shadow of the current one: its comparison, promotion and rollback."""
