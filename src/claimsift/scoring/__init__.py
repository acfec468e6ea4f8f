"""The fraud model: its file, plain scorers, reasons and the worklist."""
