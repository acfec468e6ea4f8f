"""Check a saved model on later claims: drift, fairness, and results against its forecast."""
