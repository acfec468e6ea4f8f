"""Holds on payments: the events that tell a claims system of them, and how long claims wait."""
