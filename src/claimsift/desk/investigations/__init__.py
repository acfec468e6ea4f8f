"""Investigations, each of which holds several claims and parties, with notes and files."""
