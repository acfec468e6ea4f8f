"""Choose, calibrate, set the cutoff and forecast."""
