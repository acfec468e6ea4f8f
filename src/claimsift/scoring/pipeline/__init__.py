"""The one way in which claims are scored. `steps.py` has the steps, in order."""
