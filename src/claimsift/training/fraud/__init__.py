"""The steps of training that are particular to fraud."""
