"""Running candidates over splits."""
