"""Link claims, apply rules and score them."""
