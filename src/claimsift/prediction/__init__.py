"""Models of amounts and of classes: training, scoring and monitoring."""
