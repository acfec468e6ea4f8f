"""The store's tables, connections and transactions."""
