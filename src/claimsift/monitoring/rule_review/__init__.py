"""Rules judged beside the model, on claims whose outcomes are known."""
