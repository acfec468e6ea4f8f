"""Two saved models on the same claims: paired differences, swaps and a verdict."""
