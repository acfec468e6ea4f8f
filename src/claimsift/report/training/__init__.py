"""The report of a fraud model's training: its headline, figures and choice of capacity."""
