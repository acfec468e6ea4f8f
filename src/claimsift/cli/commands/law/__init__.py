"""The desk's commands for data protection law: retention and subject access."""
