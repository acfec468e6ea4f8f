"""Check a folder of claims' photos and documents, for `claimsift photos`."""
