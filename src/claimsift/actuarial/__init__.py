"""Deterrence and solvency capital."""
