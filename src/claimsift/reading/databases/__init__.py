"""Readers for database tables, queries and desk stores."""
