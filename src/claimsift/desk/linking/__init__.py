"""The store's index of link values, which is the history for links."""
