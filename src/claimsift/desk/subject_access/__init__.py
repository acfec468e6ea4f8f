"""Answer a subject access request: all that the desk holds on one person, and on nobody else."""
