"""Claims that share a phone, an account or another party, and what was known of them when."""
