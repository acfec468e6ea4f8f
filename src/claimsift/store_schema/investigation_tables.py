"""The tables of investigations, each of which holds several claims and parties."""
