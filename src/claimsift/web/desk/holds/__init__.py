"""Holds on payments: the feed of events, the webhook's sender, and the manager's page."""
