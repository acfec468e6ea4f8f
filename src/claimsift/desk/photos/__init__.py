"""Files that are attached to claims, and the check for pictures that two claims share."""
