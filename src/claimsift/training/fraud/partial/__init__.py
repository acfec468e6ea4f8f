"""Training and forecasting for all claims, when only some of them were checked for fraud."""
