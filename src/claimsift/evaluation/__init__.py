"""Error rates, ranking, calibration and money."""
