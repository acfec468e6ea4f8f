"""The methods that predict an amount or a class, and their registry."""
