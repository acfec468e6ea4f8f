"""Tables of text cells, which every source is first read into."""
