"""Ways to turn inputs into a design matrix. Each is fitted on the training fold alone."""
