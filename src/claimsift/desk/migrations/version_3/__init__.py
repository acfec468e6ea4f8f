"""The parts of the migration to version 3 of the store."""
