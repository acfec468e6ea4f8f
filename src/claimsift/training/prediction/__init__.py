"""The steps of training that are particular to amounts and classes."""
