"""Normalise values such as phones, so that all spellings of one value share a key.

Links, watch lists, search and erasure all use these keys.
"""
