"""Find suppliers, such as garages, whose bills are higher than their jobs explain."""
