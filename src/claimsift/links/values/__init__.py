"""The normaliser that links, watch lists, search and erasure share: one key for each real value."""
