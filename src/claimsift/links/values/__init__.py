"""Normalise values such as phones, so that all spellings of one value share a key.

Links, watch lists, search and erasure all use these keys.

A link ties together the claims that share a value. A watch list is a user's list of values for a
rule to match, and erasure removes a person's data.
"""
