"""One file a command: parse, call, print. Numeric libraries load inside the command."""
