"""Support vector machines: the estimator, and the solvers behind it."""
