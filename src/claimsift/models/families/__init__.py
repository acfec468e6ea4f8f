"""One small file for each kind of classifier."""
