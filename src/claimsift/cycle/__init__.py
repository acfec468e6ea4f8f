"""The scheduled run that loads exports, monitors, retrains and compares, for each book."""
