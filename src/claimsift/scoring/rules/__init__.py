"""Red flags and watch lists: data that lives beside a model, and overrules its referrals."""
