"""The HTTP API and the investigators' page."""
