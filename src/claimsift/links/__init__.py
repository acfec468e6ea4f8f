"""Link claims that share a phone, an account or another party, and track what was known when."""
