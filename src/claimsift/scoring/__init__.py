"""Scores, referrals and reasons for new claims, and the worklist."""
