"""The referrals by which claims handlers send suspect claims to the fraud team."""
